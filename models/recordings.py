"""The data that models are handed: songs, and the dancing that goes with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from syncdance.clock import FPS
from syncdance.music_layout import CHROMA

_COUNTS = (1, 2, 4)  # beats to a cycle
N_RHYTHM = 2 * len(_COUNTS) + 1
BEAT_PHASE = slice(0, -1, len(_COUNTS))  # of the rhythm: the place within one beat


@dataclass(frozen=True)
class Music:
    features: np.ndarray  # [frames, 437]
    beats_s: np.ndarray  # [beats]
    chorus: np.ndarray  # [frames]: the detector's score inside the chorus, 0 outside

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def rhythm(self) -> np.ndarray:
        """[frames, 7]: sine and cosine of the place within one, two and four beats, then 1 in
        the chorus and -1 outside it."""
        beats_s = self.beats_s if len(self.beats_s) > 1 else np.array([0, 0.5])
        times_s = np.arange(len(self)) / FPS
        count = np.interp(times_s, beats_s, np.arange(len(beats_s)))
        # The pulse runs on before the first beat and after the last.
        count += (times_s - times_s.clip(beats_s[0], beats_s[-1])) / np.median(np.diff(beats_s))
        angles = 2 * np.pi * (count - self._first_downbeat(count))[:, None] / _COUNTS
        section = np.where(self.chorus > 0, 1, -1)
        return np.column_stack([np.sin(angles), np.cos(angles), section]).astype(np.float32)

    def chorus_frames(self, limit: int) -> np.ndarray:
        """The chorus, with its threshold raised until at most `limit` frames pass."""
        best = np.argsort(-self.chorus, kind="stable")[:limit]
        return np.sort(best[self.chorus[best] > 0])

    def _first_downbeat(self, count: np.ndarray) -> int:
        """Chords change on the first beat of a bar more than on the others."""
        beats, starts, lengths = np.unique(np.floor(count), return_index=True, return_counts=True)
        chroma = (
            np.add.reduceat(self.features[:, CHROMA].astype(np.float32), starts) / lengths[:, None]
        )
        change = np.linalg.norm(np.diff(chroma, axis=0), axis=-1)
        return int(np.bincount(beats[1:].astype(int) % 4, change, minlength=4).argmax())


@dataclass(frozen=True)
class Clip:
    """An unbroken span of a lead and, unless it is a solo, a partner."""

    start: int  # frame of the music
    poses: np.ndarray  # [frames, 1 or 2 dancers, 15, 2], as `posture.encode` gives them
    observed: np.ndarray  # [frames, dancers, 15]
    weight: float = 1.0

    def __len__(self) -> int:
        return len(self.poses)

    @property
    def is_duet(self) -> bool:
        return self.poses.shape[1] == 2


@dataclass(frozen=True)
class Recording:
    name: str
    music: Music
    clips: list[Clip]
