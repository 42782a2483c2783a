"""The people of a video's pictures, passed on as rows so that none stays in memory."""

import numpy as np

from syncdance.skeleton import N_JOINTS
from syncdance.tasks.motion.cuts import moves_of
from syncdance.tasks.motion.observations import Keep, Poses

_BLOCK_FRAMES = 2048


class PoseLog:
    def __init__(self, keep: Keep) -> None:
        self.moves: list[np.ndarray] = []  # blocks of `moves_of`
        self._keep = keep
        self._waiting: list[tuple[int, np.ndarray, np.ndarray]] = []
        self._last = np.zeros((0, N_JOINTS, 2))

    def add(self, frame: int, keypoints: np.ndarray, colours: np.ndarray) -> None:
        """A picture that is shown from `frame` until the next one."""
        if len(self._waiting) == _BLOCK_FRAMES:
            self.flush(stop=frame)
        self._waiting.append((frame, keypoints, colours))

    def flush(self, stop: int) -> None:
        firsts, people, colours = zip(*self._waiting, strict=True)
        self.moves.append(moves_of([own[..., :2] for own in people], before=self._last))
        self._waiting, self._last = [], people[-1][..., :2]
        for start in range(firsts[0], stop, _BLOCK_FRAMES):
            frames = np.arange(start, min(start + _BLOCK_FRAMES, stop))
            shown = np.searchsorted(firsts, frames, "right") - 1
            frame = np.repeat(frames, [len(people[index]) for index in shown])
            keypoints, cloth = (
                np.concatenate([own[index] for index in shown]) for own in (people, colours)
            )
            self._keep(Poses(frame, keypoints, cloth, np.full(len(frame), -1)))
