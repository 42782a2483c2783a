"""Motion at another frame rate."""

import numpy as np

from syncdance.body import mean_of_seen, pose_size
from syncdance.clock import FPS

_LEAP = 0.7  # torsos that a whole body cannot move between two frames, except at a cut


def positions_at(fps: float, n_frames: int, from_fps: float = FPS) -> np.ndarray:
    """Where each frame at `fps` falls among `n_frames` at `from_fps`: [new frames], fractional."""
    count = max(1, round(n_frames * fps / from_fps))
    return (np.arange(count) * from_fps / fps).clip(max=n_frames - 1)


def nearest(positions: np.ndarray) -> np.ndarray:
    return np.floor(positions + 0.5).astype(int)


def sampled(keypoints: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`keypoints` [frames, people, 15, 2 or 3] at fractional `positions`, on straight lines.

    Whole positions are exact. Beside a gap or a cut, the nearer frame stands.
    """
    closest = keypoints[nearest(positions)]
    share = (positions % 1).astype(np.float32)[:, None, None, None]
    if not share.any():
        return closest
    before = keypoints[positions.astype(int)]
    step = keypoints[np.ceil(positions).astype(int)] - before
    leaps = mean_of_seen(np.hypot(step[..., 0], step[..., 1]), -1) > _LEAP * pose_size(before)
    return np.where(np.isnan(step) | leaps[..., None, None], closest, before + share * step)
