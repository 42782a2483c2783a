"""Intervals, by drawing the test set's songs again with replacement.

A statistic is an array of `Draws`: its value, then its value in each draw. All subjects get the
same draws, so the difference of two such arrays has an interval too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from syncdance.clock import FPS
from syncdance.models.recordings import Recording

N_DRAWS = 200
_MIN_SONGS, _BLOCK_FRAMES = 5, 5 * FPS  # with fewer songs, blocks of time are drawn instead

Draws = np.ndarray  # [1 + 200]; NaN first for too little data, and after it for no interval


def no_draws() -> Draws:
    return np.full(1 + N_DRAWS, np.nan)


@dataclass(frozen=True)
class Score:
    """A value with its 95 % interval. None: not enough data."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, draws: Draws, least: float = -np.inf, most: float = np.inf) -> Self:
        value, others = draws[0], draws[1:][np.isfinite(draws[1:])]
        if not np.isfinite(value) or len(others) < N_DRAWS / 2:
            return cls(float(value) if np.isfinite(value) else None)
        # Centred on the value: repeated songs bias a distance between sets, but not its spread.
        low, middle, high = np.percentile(others, [2.5, 50, 97.5])
        low, high = np.clip([value + low - middle, value + high - middle], least, most).tolist()
        return cls(float(value), low, high)


@dataclass(frozen=True)
class Samples:
    units: np.ndarray  # [samples]: the song or block of each
    values: np.ndarray  # [samples, ...]

    def __len__(self) -> int:
        return len(self.units)


class Bootstrap:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        songs = sorted({one.song for one in recordings})
        self._units: dict[str, np.ndarray] = {}
        n_units = 0
        for one in recordings:
            if len(songs) >= _MIN_SONGS:
                self._units[one.name] = np.full(len(one.music), songs.index(one.song))
            else:
                self._units[one.name] = n_units + np.arange(len(one.music)) // _BLOCK_FRAMES
            n_units = max(n_units, self._units[one.name][-1] + 1)
        drawn = np.random.default_rng(0).integers(max(1, n_units), size=(N_DRAWS, n_units))
        self._counts = np.array(
            [np.ones(n_units, int), *(np.bincount(draw, minlength=n_units) for draw in drawn)]
        )

    def units(self, recording: Recording, frames: np.ndarray) -> np.ndarray:
        return self._units[recording.name].take(frames.astype(int), mode="clip")

    def mean(self, samples: Samples, least: int = 1) -> Draws:
        """[1 + 200, ...]. It takes `least` samples."""
        n_units = self._counts.shape[1]
        sums = np.zeros((n_units, *samples.values.shape[1:]))
        np.add.at(sums, samples.units, samples.values)
        totals = self._counts @ np.bincount(samples.units, minlength=n_units)
        totals = np.where(self._usable(samples, least) & (totals > 0), totals, np.nan)
        return (np.tensordot(self._counts, sums, 1).T / totals).T

    def each(self, statistic: Callable[[np.ndarray], float], samples: Samples, least: int) -> Draws:
        """`statistic` takes the indices of the samples in a draw."""
        draws = no_draws()
        for draw in np.flatnonzero(self._usable(samples, least)):
            indices = np.arange(len(samples)).repeat(self._counts[draw, samples.units])
            if len(indices) >= min(2, least):
                draws[draw] = statistic(indices)
        return draws

    def _usable(self, samples: Samples, least: int) -> np.ndarray:
        usable = np.full(1 + N_DRAWS, len(samples) >= least)
        usable[1:] &= len(np.unique(samples.units)) > 2
        return usable
