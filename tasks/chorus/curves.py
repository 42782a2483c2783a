"""What both detectors do with curves over time: pool, scale and cut them."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS, long_runs

Decision = dict[str, np.ndarray]  # the chorus table's `score` and `is_chorus`, each [seconds]

MIN_CHORUS_S = 4
_ADAPTIVE_SMOOTHING_S = 9


def adaptive_threshold(curve: np.ndarray, min_range: float) -> Decision:
    """DeepChorus's decision on `curve` [seconds]: scale it to 0..1, smooth it, and cut at a half.

    A curve that spans less than `min_range` is not stretched, or every sound would have a chorus.
    """
    scaled = (curve - curve.min()) / max(np.ptp(curve), min_range, 1e-12)
    score = uniform_filter1d(scaled, _ADAPTIVE_SMOOTHING_S, mode="nearest").clip(0, 1)
    return {"score": score, "is_chorus": long_runs(score > 0.5, MIN_CHORUS_S)}


def mean_power(level_db: np.ndarray, n_frames: int = FPS) -> np.ndarray:
    """Over each `n_frames` of `level_db` [frames]: by default, over each second."""
    return pooled(10 ** (level_db / 10), n_frames)


def standard(values: np.ndarray, min_spread: float) -> np.ndarray:
    """Standard scores from -2 to 2, by percentiles, so that a fade or a pause does not set them."""
    low, middle, high = np.percentile(values, [16, 50, 84])
    return ((values - middle) / max((high - low) / 2, min_spread)).clip(-2, 2)


def whitened(features: np.ndarray) -> np.ndarray:
    """[steps, width] as unit vectors in which every column counts alike."""
    scores = (features - features.mean(0)) / (features.std(0) + 1e-6)
    return scores / (np.linalg.norm(scores, axis=-1, keepdims=True) + 1e-6)


def pooled(values: np.ndarray, size: int) -> np.ndarray:
    """Means over each `size` rows of `values` [rows, ...]; the last may cover fewer."""
    starts = np.arange(0, len(values), size)
    return (np.add.reduceat(values, starts).T / np.diff(starts, append=len(values))).T
