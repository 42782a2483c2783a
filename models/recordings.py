"""The data that models are handed: songs, and the dancing that goes with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from syncdance.clock import FPS
from syncdance.music_layout import CHROMA
from syncdance.skeleton import MID_HIP

_COUNTS = (1, 2, 4)  # beats to a cycle
N_RHYTHM = 2 * len(_COUNTS) + 1
BEAT_PHASE = slice(0, -1, len(_COUNTS))  # of the rhythm: the place within one beat

Hearing = Literal["features", "samples"]


@dataclass(frozen=True)
class Music:
    features: np.ndarray  # [frames, 437], or [frames, 512] int16 for a model that hears samples
    beats_s: np.ndarray  # [beats]
    chorus: np.ndarray  # [frames]: the detector's score inside the chorus, 0 outside
    # [frames, 7]: sine and cosine of the place within one, two and four beats, then 1 in the
    # chorus and -1 outside it.
    rhythm: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, beats_s: np.ndarray, chorus: np.ndarray) -> Self:
        count = beat_count(beats_s, len(features))
        angles = 2 * np.pi * (count - _first_downbeat(features, count))[:, None] / _COUNTS
        rhythm = np.column_stack([np.sin(angles), np.cos(angles), np.where(chorus > 0, 1, -1)])
        return cls(features, beats_s, chorus, rhythm.astype(np.float32))

    def __len__(self) -> int:
        return len(self.features)

    def chorus_frames(self, limit: int) -> np.ndarray:
        """The chorus, with its threshold raised until at most `limit` frames pass."""
        return np.sort(self._chorus_by_score[:limit])

    @cached_property
    def _chorus_by_score(self) -> np.ndarray:
        return np.argsort(-self.chorus, kind="stable")[: np.count_nonzero(self.chorus)]


def beat_count(beats_s: np.ndarray, n_frames: int) -> np.ndarray:
    """Each frame's time in beats [frames]. The pulse runs on before the first and past the last."""
    beats_s = beats_s if len(beats_s) > 1 else np.array([0, 0.5])
    times_s = np.arange(n_frames) / FPS
    count = np.interp(times_s, beats_s, np.arange(len(beats_s)))
    return count + (times_s - times_s.clip(beats_s[0], beats_s[-1])) / np.median(np.diff(beats_s))


def by_beat(values: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The beats' numbers, and the mean of `values` [frames, width] in each."""
    beats, starts, lengths = np.unique(np.floor(count), return_index=True, return_counts=True)
    return beats.astype(int), np.add.reduceat(values.astype(np.float32), starts) / lengths[:, None]


def _first_downbeat(features: np.ndarray, count: np.ndarray) -> int:
    """Chords change on the first beat of a bar more than on the others."""
    beats, chroma = by_beat(features[:, CHROMA], count)
    change = np.linalg.norm(np.diff(chroma, axis=0), axis=-1)
    return int(np.bincount(beats[1:] % 4, change, minlength=4).argmax())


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

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + len(self))

    @property
    def spacing(self) -> float:
        """How far a duet's dancers stand apart."""
        return float(abs(np.diff(self.poses[:, :, MID_HIP, 0]).mean()))


@dataclass(frozen=True)
class Recording:
    name: str
    song: str
    music: Music
    clips: list[Clip]
    genre: str | None = None
