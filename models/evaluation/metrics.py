"""The definitions of the metrics, on joints [frames, 15, 2] in torsos above a floor at y = 0."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from syncdance import skeleton
from syncdance.clock import FPS

WINDOW_FRAMES = 5 * FPS
FROZEN_SPEED = 0.1  # torsos a second
_AVERAGED = 5  # differences, over ±2 frames
_BEAT_SIGMA_S, SPEED_SMOOTHING_S = 0.05, 0.083
_BEAT_TOLERANCE_S, SETTLING_S = 0.07, 5
_GROUNDED = 0.1  # torsos above the floor
_BONE_STEP = 0.01  # torsos
_PAIR_JOINTS = [
    skeleton.NOSE, skeleton.R_SHOULDER, skeleton.L_SHOULDER, skeleton.R_WRIST, skeleton.L_WRIST,
    skeleton.MID_HIP, skeleton.R_KNEE, skeleton.L_KNEE, *skeleton.ANKLES,
]  # fmt: skip


def kinetic_features(joints: np.ndarray) -> np.ndarray:
    """Each joint's mean squared speed across and down, and its mean acceleration [45]."""
    velocity = (joints[_AVERAGED:] - joints[:-_AVERAGED]) * (FPS / _AVERAGED)
    acceleration = np.diff(velocity, axis=0) * FPS
    energy = np.square(velocity).mean(0)
    return np.concatenate([energy.T.ravel(), np.linalg.norm(acceleration, axis=-1).mean(0)])


def pair_features(lead: np.ndarray, partner: np.ndarray) -> np.ndarray:
    """The mean distance from each of ten joints of the lead to each of the partner's [100]."""
    apart = lead[:, _PAIR_JOINTS, None] - partner[:, None, _PAIR_JOINTS]
    return np.hypot(apart[..., 0], apart[..., 1]).mean(0).ravel()


def windows(n_frames: int) -> list[slice]:
    """5 s long, overlapping by half."""
    starts = range(0, n_frames - WINDOW_FRAMES + 1, WINDOW_FRAMES // 2)
    return [slice(start, start + WINDOW_FRAMES) for start in starts]


def z_scored(features: np.ndarray, real: np.ndarray) -> np.ndarray:
    """A feature that real dancing never varies, such as a centred hip's speed, is left out."""
    spread = real.std(0)
    return (features - real.mean(0)) / np.where(spread > 1e-6 * spread.max(), spread, np.inf)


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
    scored = z_scored(features, real)
    squares = np.square(scored).sum(1)
    distances = np.sqrt((squares[:, None] + squares - 2 * scored @ scored.T).clip(0))
    return float(distances.sum() / len(scored) / (len(scored) - 1))


def joint_speed(joints: np.ndarray) -> np.ndarray:
    """Mean over joints [frames - 1], in torsos a second."""
    return np.linalg.norm(np.diff(joints, axis=0), axis=-1).mean(-1) * FPS


def motion_beats(joints: np.ndarray) -> np.ndarray:
    """The times, in seconds, at which the smoothed joint speed has a minimum."""
    speed = gaussian_filter1d(joint_speed(joints), SPEED_SMOOTHING_S * FPS)
    minima = 1 + np.flatnonzero(speed[1:-1] < np.minimum(speed[:-2], speed[2:]))
    return (minima + 0.5) / FPS  # a difference stands between its two frames


def beat_alignments(music_beats_s: np.ndarray, motion_beats_s: np.ndarray) -> np.ndarray:
    """Each music beat's score from 0 to 1 [beats]. BAS is their mean."""
    around = np.concatenate([[-np.inf], motion_beats_s, [np.inf]])
    after = np.searchsorted(around, music_beats_s)
    distance = np.minimum(music_beats_s - around[after - 1], around[after] - music_beats_s)
    return np.exp(-(distance**2) / (2 * _BEAT_SIGMA_S**2))


def chance_alignments(motion_beats_s: np.ndarray, n_frames: int) -> np.ndarray:
    """The score that a music beat would get in each frame [frames]. Their mean is BAS averaged over
    every shift of the music."""
    times_s = (np.arange(3 * n_frames) + 0.5) / (3 * FPS)
    return beat_alignments(times_s, motion_beats_s).reshape(-1, 3).mean(1)


def beat_hits(music_beats_s: np.ndarray, motion_beats_s: np.ndarray) -> np.ndarray:
    """Whether each music beat, and then each motion beat, is paired with one of the other kind
    within 70 ms. The mean is the F-score."""
    hits, motion = np.zeros(len(music_beats_s) + len(motion_beats_s), bool), 0
    for beat, time_s in enumerate(music_beats_s):
        motion = max(motion, int(np.searchsorted(motion_beats_s, time_s - _BEAT_TOLERANCE_S)))
        if motion < len(motion_beats_s) and motion_beats_s[motion] <= time_s + _BEAT_TOLERANCE_S:
            hits[[beat, len(music_beats_s) + motion]] = True
            motion += 1
    return hits


def smape(made: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Each frame's symmetric mean absolute percentage error [frames]."""
    return 100 * (abs(made - true) / (abs(made) + abs(true)).clip(1e-9)).mean((1, 2))


def pose_distance(joints: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between the joints of two dancers whose hips are put together, averaged [frames]."""
    apart = joints - other
    return np.linalg.norm(apart - apart[:, skeleton.MID_HIP, None], axis=-1).mean(-1)


def jerk(joints: np.ndarray) -> np.ndarray:
    """Mean over joints [frames - 3], in torsos a second cubed. Trembling shows here first."""
    return np.linalg.norm(np.diff(joints, 3, axis=0), axis=-1).mean(-1) * FPS**3


def foot_sliding(joints: np.ndarray) -> np.ndarray:
    """How fast the stiller foot on the floor moves across [frames - 1]. NaN in the air."""
    ankles = joints[:, skeleton.ANKLES]
    speed = abs(np.diff(ankles[..., 0], axis=0)) * FPS
    return np.fmin.reduce(np.where(ankles[1:, :, 1] > -_GROUNDED, speed, np.nan), axis=1)


def bone_shortness(joints: np.ndarray) -> np.ndarray:
    """The share of frames in which each bone is under each length to 2 torsos [14, 200]."""
    lengths = np.sort(skeleton.bone_lengths(joints), 0).T
    limits = np.arange(_BONE_STEP / 2, 2, _BONE_STEP)
    return np.array([np.searchsorted(bone, limits) for bone in lengths]) / len(joints)


def bone_error(shortness: np.ndarray, real: np.ndarray) -> np.ndarray:
    """How far the bones' lengths must move to be distributed as the real ones, in per cent of
    those. Seen from one side bones do shorten, so constant length is not the target."""
    return 100 * abs(shortness - real).sum((-2, -1)) / (1 - real).sum((-2, -1))


def section_likeness(joints: np.ndarray, is_chorus: np.ndarray) -> float | None:
    """The smaller over the larger of each kinetic feature in the chorus and outside it, averaged.
    None unless each has a whole window."""
    sections = [
        [kinetic_features(joints[part]) for part in windows(len(joints)) if side[part].mean() > 0.8]
        for side in (is_chorus, ~is_chorus)
    ]
    if not all(sections):
        return None
    smaller, larger = np.sort([np.mean(section, 0) for section in sections], 0) + 1e-6
    return float(np.mean(smaller / larger))


def is_frozen(joints: np.ndarray) -> bool:
    """Whether a dance has all but stopped in its last 10 s."""
    return bool(joint_speed(joints[-10 * FPS :]).mean() < FROZEN_SPEED)
