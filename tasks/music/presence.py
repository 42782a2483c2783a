"""Telling music from silence and talk."""

import numpy as np
from scipy.ndimage import percentile_filter, uniform_filter1d

from syncdance.clock import FPS, long_runs, runs
from syncdance.tasks.music.rhythm import tempogram

_QUIET_DB = -55  # 32 dB under the normalised loudness
_LONGEST_REST = round(1.5 * FPS)  # a shorter break belongs to the music, and is danced through
# Talk is full of pauses and has no pulse. Sparse music has the first, and rubato the second.
_PAUSE_DB, _MIN_PAUSES, _MIN_TALK = 20, 0.1, 5 * FPS
_MAX_TALK_PULSE = 0.3


def music_present(level_db: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    """Which frames have music, from their level and onset strength, both [frames]."""
    silent = long_runs(level_db < _QUIET_DB, _LONGEST_REST)
    pauses = (level_db < percentile_filter(level_db, 90, 3 * FPS) - _PAUSE_DB) & ~silent
    halting = uniform_filter1d(pauses.astype(float), 4 * FPS) > _MIN_PAUSES
    present = ~silent
    for start, stop in runs(long_runs(halting, _MIN_TALK)):
        if (
            pauses[start:stop].mean() > 2 * _MIN_PAUSES
            and _pulse(onsets[start:stop]) < _MAX_TALK_PULSE
        ):
            present[start:stop] = False
    return present


def _pulse(onsets: np.ndarray) -> float:
    """How strongly onsets recur at any one lag from a quarter of a second to four."""
    sharp = onsets - uniform_filter1d(onsets, FPS // 2)
    lags = tempogram(sharp, 8 * FPS)[FPS // 4 : 4 * FPS]
    return float(np.median(lags.max(0)))
