"""Chorus detection without a network: the loud passage that returns."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from syncdance.clock import FPS, long_runs
from syncdance.music_layout import CHROMA, MFCC
from syncdance.tasks.chorus.curves import (
    MIN_CHORUS_S,
    Decision,
    mean_power,
    pooled,
    standard,
    whitened,
)

_STEPS_PER_SECOND = 3
_STEP_FRAMES = FPS // _STEPS_PER_SECOND
_PHRASE = 7 * _STEPS_PER_SECOND  # how long two passages must agree
_MIN_LAG = 12 * _STEPS_PER_SECOND  # a nearer repeat is a riff within one section
_MAX_LAG = 240 * _STEPS_PER_SECOND  # keeps the cost linear, and a long mix's songs apart
_SMOOTHING_S = 5
_THRESHOLD = 0.6
# Less variation than this is no evidence: a steady loop has no chorus, however it is scaled.
_MIN_LEVEL_SPREAD_DB, _MIN_REPETITION_SPREAD = 1.0, 0.08
_FULL_CONTRAST = 1.5


def detect_chorus(features: np.ndarray, level_db: np.ndarray) -> Decision:
    """From the music table's `features` [frames, 437] and `level_db` [frames]."""
    power = mean_power(level_db, _STEP_FRAMES)
    loudness = 10 * np.log10(uniform_filter1d(power, 2 * _STEPS_PER_SECOND, mode="nearest") + 1e-12)
    evidence = standard(loudness, _MIN_LEVEL_SPREAD_DB)
    evidence += standard(_repetition(features), _MIN_REPETITION_SPREAD)
    curve = uniform_filter1d(pooled(evidence, _STEPS_PER_SECOND), _SMOOTHING_S)
    # Scaled from a low percentile, since a fade-out would otherwise make all the rest a chorus.
    low = np.percentile(curve, 10)
    score = ((curve - low) / max(curve.max() - low, _FULL_CONTRAST)).clip(0, 1)
    return {"score": score, "is_chorus": long_runs(score > _THRESHOLD, MIN_CHORUS_S)}


def _repetition(features: np.ndarray) -> np.ndarray:
    """How well the phrase round each step of `features` [frames, 437] recurs elsewhere [steps]."""
    # The first MFCC is loudness, which has its own vote.
    parts = [features[:, CHROMA], features[:, MFCC][:, 1:]]
    parts = [whitened(pooled(part, _STEP_FRAMES)) for part in parts]
    sound = np.concatenate(parts, 1) / np.sqrt(len(parts))

    best = np.zeros(len(sound))
    for lag in range(_MIN_LAG, min(_MAX_LAG, len(sound) - _PHRASE)):
        alike = np.einsum("sd,sd->s", sound[lag:], sound[:-lag])
        phrase = uniform_filter1d(alike, _PHRASE, mode="constant")
        best[lag:] = np.maximum(best[lag:], phrase)
        best[:-lag] = np.maximum(best[:-lag], phrase)
    # Averaging over a phrase wears its ends away; this gives them back.
    return maximum_filter1d(best, _PHRASE // 3)
