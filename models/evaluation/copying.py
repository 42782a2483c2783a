"""How long a dance follows a training dance, or its mirror image, frame for frame."""

from collections.abc import Sequence

import numpy as np
import torch

from syncdance.clock import FPS, runs
from syncdance.skeleton import MID_HIP, mirrored

_SAME = 0.06  # torsos, in the mean over joints
_PROBE_STRIDE, _PROBE_SPAN = FPS // 2, FPS // 3
_BLOCK = 512  # training frames that are compared at once, so that the distances stay in the cache


class Repertoire:
    """All the poses [frames, 15, 2] that a model was trained on."""

    def __init__(self, dances: Sequence[np.ndarray]) -> None:
        apart = np.full_like(dances[0][:1], 1e3)  # no run goes on from one dance into the next
        self._poses = np.concatenate(
            [part for one in dances for part in (_on_the_spot(one), apart)]
        )

    def longest_copies_s(self, dances: Sequence[np.ndarray]) -> np.ndarray:
        """[dances]. Twice a second the nearest training moment is found, and followed both ways."""
        if not dances:
            return np.zeros(0)
        versions = [side for one in map(_on_the_spot, dances) for side in (one, mirrored(one))]
        probes = [np.arange(0, len(one) - _PROBE_SPAN, _PROBE_STRIDE) for one in versions]
        nearest = self._nearest(np.concatenate(list(map(_moments, versions, probes))))
        found = np.split(nearest, np.cumsum(list(map(len, probes))))
        longest = list(map(self._longest_run, versions, probes, found))
        return np.reshape(longest, (-1, 2)).max(1) / FPS

    def _nearest(self, moments: np.ndarray) -> np.ndarray:
        """The training frame whose moment is nearest to each of `moments` [probes, 60]."""
        distinct, inverse = np.unique(moments, axis=0, return_inverse=True)
        wanted, rows = torch.from_numpy(distinct), np.arange(len(distinct))
        least, nearest = np.full(len(wanted), np.inf), np.zeros(len(wanted), int)
        for start in range(0, len(self._poses), _BLOCK):
            frames = np.arange(start, min(start + _BLOCK, len(self._poses)))
            block = torch.from_numpy(_moments(self._poses, frames))
            distances = torch.addmm(block.square().sum(1), wanted, block.T, alpha=-2).numpy()
            best = distances.argmin(1)
            is_nearer = distances[rows, best] < least
            least[is_nearer] = distances[rows, best][is_nearer]
            nearest[is_nearer] = frames[best[is_nearer]]
        return nearest[inverse]

    def _longest_run(self, poses: np.ndarray, probes: np.ndarray, nearest: np.ndarray) -> int:
        longest = 0
        for offset in np.unique((nearest - probes)[_are_same(poses[probes], self._poses[nearest])]):
            first, stop = max(0, -offset), min(len(poses), len(self._poses) - offset)
            same = _are_same(poses[first:stop], self._poses[first + offset : stop + offset])
            longest = max([longest, *(end - start for start, end in runs(same))])
        return longest


def _on_the_spot(poses: np.ndarray) -> np.ndarray:
    poses = poses.copy()
    poses[:, MID_HIP] = 0
    return poses


def _moments(poses: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Each of `frames` with a later one, so that direction counts [frames, 60]."""
    pairs = poses.take(frames[:, None] + [0, _PROBE_SPAN], 0, mode="clip")
    return pairs.reshape(len(frames), 2 * poses[0].size)


def _are_same(poses: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[frames]."""
    squares = np.square(poses - others)
    return np.sqrt(squares[..., 0] + squares[..., 1]).mean(-1) < _SAME
