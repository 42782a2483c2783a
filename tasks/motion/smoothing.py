"""Taking stray joints and jitter out of one person's motion."""

import functools

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import correlate1d, gaussian_filter1d, median_filter

from syncdance.body import HUMAN_BONES, interpolate_gaps
from syncdance.clock import runs
from syncdance.skeleton import BONES, bone_lengths

_MAX_BONE_GROWTH, _BONE_SLACK = 1.35, 0.15  # a share of the usual length, and torsos
_MIN_LEAP = 0.3  # torsos
# How far a joint may be from where it was found, in torsos. It falls to 0 at a sure confidence.
_MAX_DOUBT, _FILLED_DOUBT, _SURE = 0.3, 0.12, 0.65
# Each joint's usual acceleration in dance, in torsos a frame squared.
_ACCELERATIONS = np.array([2, 1.5, 1.5, 3, 4.5, 1.5, 3, 4.5, 1.5, 1.5, 2.5, 3, 1.5, 2.5, 3]) / 100
# Savitzky-Golay windows, from fine to coarse. The detail that each removes is judged apart.
_WINDOWS = (5, 9, 17)
_NOISE_MARGIN = 2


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
    # A limb that mostly points at the camera is still allowed a human's length.
    usual = np.maximum(np.percentile(np.nan_to_num(lengths), 80, axis=0), HUMAN_BONES)
    too_long = lengths > _MAX_BONE_GROWTH * usual + _BONE_SLACK
    for bone, (parent, child) in enumerate(BONES):
        outliers[:, child] |= too_long[:, bone] & ~outliers[:, parent]
    return outliers


def smooth(joints: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """`joints` [frames, 15, 2] without their jitter; `confidence` [frames, 15] is NaN where filled.

    Doubtful joints yield to their neighbours in time. Then detail goes as far as the noise
    explains it, so a sharp hit stays sharp and clean motion capture passes through.
    """
    smoothed = joints.copy()
    doubt = np.nan_to_num(_MAX_DOUBT * (1 - confidence / _SURE).clip(0) ** 2, nan=_FILLED_DOUBT)
    for joint in range(joints.shape[1]):
        noise = _noise_variance(
            np.where(np.isnan(confidence[:, joint, None]), np.nan, joints[:, joint])
        )
        for start, stop in runs(np.isfinite(joints[:, joint, 0])):
            slack = doubt[start:stop, joint] / _ACCELERATIONS[joint]
            smoothed[start:stop, joint] = _shrink_detail(
                _settle(joints[start:stop, joint], slack), noise
            )
    return smoothed


def _settle(path: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """The least accelerating path [frames, 2] that keeps to `path` within `slack` [frames]
    (a Whittaker smoother). Frames without slack stay where they are."""
    if len(path) < 3 or not slack.any():
        return path
    weights, ones = 1 / (slack.astype(float) ** 2 + 1e-6), np.ones(len(path) - 2)
    # The bands of DᵀD + W, where D takes second differences.
    bands = [
        np.convolve(ones, [1, 4, 1]) + weights,
        np.convolve(ones, [-2, -2, 0]),
        np.convolve(ones, [1, 0, 0]),
    ]
    return solveh_banded(bands, weights[:, None] * path, lower=True)


def _noise_variance(path: np.ndarray) -> float:
    """Of `path` [frames, 2], from its fourth differences, in which motion has died out."""
    differences = np.diff(path, 4, axis=0)
    differences = abs(differences[np.isfinite(differences)])
    return float(np.median(differences) / 0.6745) ** 2 / 70 if len(differences) else 0.0


def _shrink_detail(path: np.ndarray, noise: float) -> np.ndarray:
    """Shrinks each band of `path` [frames, 2], wherever its power is near that of the noise."""
    coarse, kept = path, np.zeros_like(path)
    for window, noise_share in zip(_WINDOWS, _noise_shares(), strict=True):
        if window > len(path):
            break
        coarser = _fit_parabolas(coarse, window)
        detail = coarse - coarser
        power = gaussian_filter1d(np.square(detail).mean(-1), window / 5)
        explained = _NOISE_MARGIN * noise * noise_share / (power + 1e-12)
        kept += detail * (1 - explained**2).clip(0)[:, None]
        coarse = coarser
    return coarse + kept


@functools.cache
def _noise_shares() -> list[float]:
    """How much of white noise's power lies in the detail that each window removes."""
    responses = [np.eye(1, 4 * _WINDOWS[-1], 2 * _WINDOWS[-1])[0]]
    for window in _WINDOWS:
        responses.append(_fit_parabolas(responses[-1], window))
    return np.square(np.diff(responses, axis=0)).sum(-1).tolist()


def _fit_parabolas(path: np.ndarray, window: int) -> np.ndarray:
    """scipy's `savgol_filter` of `path` [frames, ...], without solving for its weights anew."""
    weights, half = _parabola_weights(window), window // 2
    fitted = correlate1d(path, weights[half], axis=0)
    fitted[:half], fitted[-half:] = weights[:half] @ path[:window], weights[-half:] @ path[-window:]
    return fitted


@functools.cache
def _parabola_weights(window: int) -> np.ndarray:
    powers = np.vander(np.arange(window), 3)
    return powers @ np.linalg.pinv(powers)
