"""Telling music from silence and talk."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from syncdance.clock import FPS, long_runs

_QUIET_DB = -55  # 32 dB under the normalised loudness
_LONGEST_REST = round(1.5 * FPS)  # a shorter break belongs to the music, and is danced through


def music_present(level_db: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Which frames have music, from their `level_db` [frames] and `features` [frames, 437]."""
    return ~long_runs(level_db < _QUIET_DB, _LONGEST_REST)
