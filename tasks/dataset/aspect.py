"""Finding uploads that were stretched or squeezed, and by how much.

Each cue is the logarithm of a width over a height, so a stretch moves them all alike. Build and
dancing style move them too, which is why small differences are left alone.
"""

from collections.abc import Iterable

import numpy as np

from syncdance import skeleton as joint
from syncdance.body import apparent_size
from syncdance.clock import FPS
from syncdance.tasks.motion.casting import DANCER, is_whole
from syncdance.tasks.motion.staging import Motion

# Shoulders, hips and a level upper arm, each in torsos, then that arm over an upright one.
_HUMAN = np.log([0.59, 0.4, 0.53, 0.99])
_SPREAD = np.array([0.1, 0.07, 0.08, 0.08])  # among unstretched videos
# A pose network expects human proportions, and so reports only part of a stretched trunk.
_RESPONSE = np.array([0.8, 0.8, 1, 1])
_HUMAN_VOTES = 3  # sources' worth of trust in `_HUMAN`, for datasets too small to have a mean
_SHOULDERS, _ELBOWS = [joint.R_SHOULDER, joint.L_SHOULDER], [joint.R_ELBOW, joint.L_ELBOW]
SMALLEST_STRETCH = 1.22
_LARGEST_STRETCH = 4  # an upright video that fills a wide screen is stretched by 3.2


def measure_proportions(motion: Iterable[Motion], every: int = 1) -> np.ndarray:
    """The cues [4] of a source's dancers, in `every` so many of their poses. NaN for any cue
    that they never show soundly."""
    sampled = [own[:, ::every].copy() for part in motion for own in _spans(part)]
    spans = np.hstack([np.zeros((6, 0), np.float32), *sampled])
    # High percentiles: whatever turns toward the camera looks shorter, and nothing looks longer.
    shoulders, hips = _high(spans[0]), _high(spans[1])
    across, down = spans[2:].reshape(2, -1)
    upright_arm = _high(down, 95)
    arm = upright_arm if upright_arm > 0.44 else np.nan  # shorter, the arms never hang
    rise = down / np.nan_to_num(arm, nan=np.exp(_HUMAN[2]))
    level = rise < 0.6
    # Arms that are seldom raised mostly point at the camera when they are.
    level_arm = _high(across[level] / np.sqrt(1 - rise[level] ** 2), 95, min_frames=3 * FPS)
    return np.log(np.maximum([shoulders, hips, level_arm, level_arm / arm], 1e-3))


def _spans(motion: Motion) -> list[np.ndarray]:
    """For each dancer [6, frames], in upright torsos: the widths of shoulders and hips, then how
    far each upper arm reaches across, and how far down."""
    spans = []
    for rows in motion.tracks().values():
        if motion.role[rows.start] == DANCER:
            joints = motion.stage[rows]
            height = apparent_size(joints * np.array([0, 1], np.float32))
            # Only a whole, upright body has a height to measure by.
            torso = joints[:, joint.MID_HIP, 1] - joints[:, joint.NECK, 1]
            sound = is_whole(joints) & (torso > 0.6 * height) & (height > 0)
            x, y = np.where(motion.observed[rows][..., None], joints, np.nan)[sound].T
            across = x[[joint.R_SHOULDER, joint.R_HIP, *_ELBOWS]]
            across -= x[[joint.L_SHOULDER, joint.L_HIP, *_SHOULDERS]]
            spans.append(abs(np.vstack([across, y[_ELBOWS] - y[_SHOULDERS]])) / height[sound])
    return spans


def stretches(proportions: np.ndarray) -> np.ndarray:
    """How much wider than the dataset's mean each source of `proportions` [sources, 4] is shown.

    Exactly 1 unless the cues agree on more than `SMALLEST_STRETCH`, either way.
    """
    stretch = _log_stretch(proportions - _HUMAN)
    for _ in range(2):
        # The mean is taken over the sources that look unstretched.
        plain = np.concatenate([proportions[stretch == 0], np.tile(_HUMAN, (_HUMAN_VOTES, 1))])
        stretch = _log_stretch(proportions - np.nanmean(plain, 0))
    return np.exp(stretch)


def _log_stretch(deviations: np.ndarray) -> np.ndarray:
    known = np.isfinite(deviations)
    weights = known / _SPREAD**2
    precision = weights.sum(-1).clip(1e-9)
    estimate = np.nansum(deviations * weights, -1) / precision
    doubt = 1 / np.sqrt(precision)
    # Someone in profile has narrow shoulders too, but their arms are as long as anyone's.
    agreed = (~known | (deviations * np.sign(estimate)[:, None] > 0.05)).all(-1)
    clear = abs(estimate) > np.maximum(np.log(SMALLEST_STRETCH), 3 * doubt)
    shown = np.nansum(deviations / _RESPONSE * weights, -1) / precision
    return np.where(agreed & clear & (abs(estimate) < np.log(_LARGEST_STRETCH)), shown, 0)


def _high(values: np.ndarray, percentile: float = 90, min_frames: int = FPS) -> float:
    values = values[np.isfinite(values)]
    return float(np.percentile(values, percentile)) if len(values) >= min_frames else np.nan
