"""Taking stray joints and jitter out of one person's motion."""

import warnings

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import savgol_filter

from syncdance.body import interpolate_gaps
from syncdance.clock import runs
from syncdance.skeleton import BONES, bone_lengths

_MAX_BONE_GROWTH, _BONE_SLACK = 1.35, 0.15  # a share of the usual length, and torsos
_MIN_LEAP = 0.3  # torsos
# Savitzky-Golay windows, from fine to coarse. The detail that each removes is judged apart.
_WINDOWS = (5, 9, 17)
_NOISE_MARGIN = 1.5


def find_outliers(joints: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The joints [frames, 15] that leap away for a frame or two, or stretch a bone too far."""
    path = interpolate_gaps(joints)
    steady = median_filter(np.nan_to_num(path), size=5, mode="nearest", axes=0)
    leap = np.linalg.norm(joints - steady, axis=-1)
    # A sharp hit also stands out from its neighbours, but they are moving fast too.
    speed = median_filter(
        np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=-1), 7, axes=0
    )
    outliers = leap > _MIN_LEAP * size[:, None] + 1.5 * speed

    lengths = bone_lengths(np.where(outliers[..., None], np.nan, joints)) / size[:, None]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")
        too_long = lengths > _MAX_BONE_GROWTH * np.nanpercentile(lengths, 80, axis=0) + _BONE_SLACK
    for bone, (parent, child) in enumerate(BONES):
        outliers[:, child] |= too_long[:, bone] & ~outliers[:, parent]
    return outliers


def smooth(joints: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """`joints` [frames, 15, 2] without the detail that the noise of `observed` ones explains.

    Detail well above the noise is kept whole, so a sharp hit stays sharp and clean motion
    capture passes through.
    """
    smoothed = joints.copy()
    for joint in range(joints.shape[1]):
        noise = _noise_variance(np.where(observed[:, joint, None], joints[:, joint], np.nan))
        for start, stop in runs(np.isfinite(joints[:, joint, 0])):
            smoothed[start:stop, joint] = _shrink_detail(joints[start:stop, joint], noise)
    return smoothed


def _noise_variance(path: np.ndarray) -> float:
    """Of each coordinate of `path` [frames, 2], from fourth differences, where motion has died out."""
    differences = np.diff(path, 4, axis=0)
    differences = abs(differences[np.isfinite(differences)])
    return float(np.median(differences) / 0.6745) ** 2 / 70 if len(differences) else 0.0


def _shrink_detail(path: np.ndarray, noise: float) -> np.ndarray:
    """A Wiener filter in each band of `path` [frames, 2], with a gain that varies in time."""
    windows = [window for window in _WINDOWS if window <= len(path)]
    impulse = np.eye(1, 4 * _WINDOWS[-1], 2 * _WINDOWS[-1])[0]
    coarse, coarse_impulse, kept = path, impulse, np.zeros_like(path)
    for window in windows:
        coarser = savgol_filter(coarse, window, 2, axis=0)
        coarser_impulse = savgol_filter(coarse_impulse, window, 2)
        detail = coarse - coarser
        band_noise = noise * np.square(coarse_impulse - coarser_impulse).sum()
        power = gaussian_filter1d(np.square(detail).mean(-1), window / 3)
        kept += detail * (1 - _NOISE_MARGIN * band_noise / (power + 1e-20)).clip(0)[:, None]
        coarse, coarse_impulse = coarser, coarser_impulse
    return coarse + kept
