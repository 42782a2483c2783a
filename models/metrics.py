"""FID, DIV and BAS, on joints [frames, 15, 2] in torsos."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d
from scipy.signal import argrelmin
from scipy.spatial.distance import pdist

from syncdance.clock import FPS
from syncdance.skeleton import N_JOINTS

WINDOW_FRAMES = 5 * FPS
FROZEN_SPEED = 0.1  # torsos a second
_AVERAGED = 5  # differences, over ±2 frames
_BEAT_SIGMA_S, _SPEED_SMOOTHING_S = 0.05, 0.083


def kinetic_features(joints: np.ndarray) -> np.ndarray:
    """Each joint's mean squared speed across and down, and its mean acceleration [45]."""
    velocity, acceleration = (
        sliding_window_view(np.diff(joints, order, axis=0), _AVERAGED, axis=0).mean(-1) * FPS**order
        for order in (1, 2)
    )
    energy = np.square(velocity).mean(0)
    return np.concatenate([energy.T.ravel(), np.linalg.norm(acceleration, axis=-1).mean(0)])


def window_features(dances: Sequence[np.ndarray]) -> np.ndarray:
    """Kinetic features [windows, 45] of 5 s windows that overlap by half."""
    features = [
        kinetic_features(dance[start : start + WINDOW_FRAMES])
        for dance in dances
        for start in range(0, len(dance) - WINDOW_FRAMES + 1, WINDOW_FRAMES // 2)
    ]
    return np.array(features, np.float64).reshape(-1, 3 * N_JOINTS)


def z_scored(features: np.ndarray, real: np.ndarray) -> np.ndarray:
    return (features - real.mean(0)) / (real.std(0) + 1e-10)


def fid(features: np.ndarray, real: np.ndarray) -> float:
    """The Fréchet distance between two sets [windows, features], z-scored by the real one."""
    first, second = z_scored(features, real), z_scored(real, real)
    shift = first.mean(0) - second.mean(0)
    # With centred data A and B, the trace of the root of the covariances' product is the sum of
    # the singular values of ABᵀ. That stays exact with fewer windows than features.
    first, second = (
        np.linalg.qr(part - part.mean(0), "r") / np.sqrt(len(part) - 1) for part in (first, second)
    )
    overlap = np.linalg.svd(first @ second.T, compute_uv=False).sum()
    return max(
        0.0, float(shift @ shift + np.square(first).sum() + np.square(second).sum() - 2 * overlap)
    )


def diversity(features: np.ndarray, real: np.ndarray) -> float:
    return float(pdist(z_scored(features, real)).mean())


def joint_speed(joints: np.ndarray) -> np.ndarray:
    """Mean over joints [frames - 1], in torsos a second."""
    return np.linalg.norm(np.diff(joints, axis=0), axis=-1).mean(-1) * FPS


def motion_beats(joints: np.ndarray) -> np.ndarray:
    """The times, in seconds, at which the smoothed joint speed has a minimum."""
    speed = gaussian_filter1d(joint_speed(joints), _SPEED_SMOOTHING_S * FPS)
    return (argrelmin(speed)[0] + 0.5) / FPS  # a difference stands between its two frames


def beat_alignments(music_beats_s: np.ndarray, motion_beats_s: np.ndarray) -> np.ndarray:
    """Each music beat's score from 0 to 1 [beats]. BAS is their mean."""
    around = np.concatenate([[-np.inf], motion_beats_s, [np.inf]])
    after = np.searchsorted(around, music_beats_s)
    distance = np.minimum(music_beats_s - around[after - 1], around[after] - music_beats_s)
    return np.exp(-(distance**2) / (2 * _BEAT_SIGMA_S**2))


def chance_alignment(motion_beats_s: np.ndarray, duration_s: float) -> float:
    """BAS averaged over every shift of the music round the dance: the score of a random moment."""
    return float(
        beat_alignments(np.arange(0, duration_s, _BEAT_SIGMA_S / 5), motion_beats_s).mean()
    )


def is_frozen(joints: np.ndarray) -> bool:
    """Whether a dance has all but stopped in its last 10 s."""
    return bool(joint_speed(joints[-10 * FPS :]).mean() < FROZEN_SPEED)
