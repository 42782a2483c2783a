"""What both detectors do with curves over time: pool, scale and cut them."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS, long_runs, runs

MIN_CHORUS_S = 4
_ADAPTIVE_SMOOTHING_S = 9


def adaptive_threshold(curve: np.ndarray, min_range: float) -> dict[str, np.ndarray]:
    """DeepChorus's decision on `curve` [seconds]: scale it to 0..1, smooth it, and cut at a half.

    A curve that spans less than `min_range` is not stretched, or every sound would have a chorus.
    """
    scaled = (curve - curve.min()) / max(np.ptp(curve), min_range, 1e-12)
    score = uniform_filter1d(scaled, _ADAPTIVE_SMOOTHING_S, mode="nearest").clip(0, 1)
    return {"score": score, "is_chorus": long_runs(score > 0.5, MIN_CHORUS_S)}


def chorus_spans(is_chorus: np.ndarray, duration_s: float) -> list[tuple[float, float]]:
    return [(float(start), min(float(stop), duration_s)) for start, stop in runs(is_chorus)]


def power_per_second(level_db: np.ndarray) -> np.ndarray:
    return pooled(10 ** (level_db[:, None] / 10), FPS)[:, 0]


def standard(values: np.ndarray, min_spread: float) -> np.ndarray:
    low, middle, high = np.percentile(values, [16, 50, 84])
    return ((values - middle) / max((high - low) / 2, min_spread)).clip(-2, 2)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def pooled(values: np.ndarray, size: int) -> np.ndarray:
    """Means over each `size` rows of `values` [rows, columns]; the last may cover fewer."""
    starts = np.arange(0, len(values), size)
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None]
