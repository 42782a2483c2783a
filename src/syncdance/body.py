"""A dancer's apparent size and floor, measured from their joints.

Our body unit is the torso: neck to mid-hip, upright and facing the camera.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing, median_filter

from syncdance.clock import FPS
from syncdance.skeleton import (
    ANKLES,
    L_ANKLE,
    L_ELBOW,
    L_KNEE,
    NECK,
    R_ANKLE,
    R_ELBOW,
    R_KNEE,
    bone_lengths,
    bone_to,
)

# Typical lengths in torsos, in the order of `BONES`.
HUMAN_BONES = np.array([1.0, 0.4, *[0.32, 0.55, 0.5] * 2, *[0.2, 0.75, 0.73] * 2], np.float32)
_LONG_BONES = bone_to(NECK, R_KNEE, L_KNEE, R_ANKLE, L_ANKLE, R_ELBOW, L_ELBOW)


def pose_size(joints: np.ndarray) -> np.ndarray:
    """The torso length that single poses suggest: [..., 15, 2 or 3] to [...]. NaN with no bone."""
    sizes = (bone_lengths(joints) / HUMAN_BONES)[..., _LONG_BONES]
    n_seen = np.isfinite(sizes).sum(-1, keepdims=True)
    # Bones shorten when they point at the camera and never lengthen, so a high rank is truest.
    rank = np.maximum(n_seen - 1, 0) * 3 // 4
    return np.take_along_axis(np.sort(sizes, -1), rank, -1)[..., 0]


def apparent_size(joints: np.ndarray) -> np.ndarray:
    """One dancer's size, which follows depth but not crouches: [frames, 15, 2] to [frames]."""
    return _without_dips(pose_size(joints), longest_s=1.1)


def floor_height(joints: np.ndarray) -> np.ndarray:
    """The y that one dancer stands on, which no jump lifts: [frames, 15, 2] to [frames]."""
    return _without_dips(np.fmax.reduce(joints[:, ANKLES, 1], axis=-1), longest_s=0.9)


def interpolate_gaps(values: np.ndarray) -> np.ndarray:
    """[frames, ...] with straight lines through its NaNs, and its first and last values held."""
    columns = values.reshape(len(values), -1).copy()
    frames = np.arange(len(values))
    for column in columns.T:
        known = np.isfinite(column)
        if known.any():
            column[~known] = np.interp(frames[~known], frames[known], column[known])
    return columns.reshape(values.shape)


def mean_of_seen(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """`np.nanmean` without its warning, since it is normal for a joint never to be seen."""
    n_seen = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(n_seen, n_seen, np.nan)


def _without_dips(values: np.ndarray, longest_s: float) -> np.ndarray:
    """`values` [frames] smoothed, with dips up to `longest_s` filled and all slower change kept."""
    steady = median_filter(interpolate_gaps(values), FPS // 4, mode="nearest")
    filled = grey_closing(steady, round(longest_s * FPS), mode="nearest")
    return gaussian_filter1d(filled, FPS / 6, mode="nearest")
