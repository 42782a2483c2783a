"""Bringing every recording to one loudness."""

import numpy as np
import pyloudnorm

from syncdance.clock import SAMPLE_RATE
from syncdance.errors import UnusableSource

TARGET_LUFS = -23.0  # EBU R 128, which leaves room for the peaks of any mix
SILENT_LUFS = -65.0
MIN_SECONDS = 1.0


def normalise(samples: np.ndarray) -> np.ndarray:
    """One gain for all of `samples`, so that a chorus stays louder than its verse."""
    if len(samples) < MIN_SECONDS * SAMPLE_RATE:
        raise UnusableSource(f"its audio is shorter than {MIN_SECONDS:g} s")
    if not np.isfinite(samples).all():
        raise UnusableSource("its audio is damaged: some samples are not numbers")
    loudness = pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(samples)
    if not loudness > SILENT_LUFS:
        raise UnusableSource("its audio is silent")
    return np.clip(samples * np.float32(10 ** ((TARGET_LUFS - loudness) / 20)), -1, 1)
