"""Filling short gaps in one person's joints, with limbs that keep their length."""

import numpy as np

from syncdance import skeleton as joint
from syncdance.body import HUMAN_BONES, interpolate_gaps
from syncdance.clock import FPS, long_runs, runs

MAX_BODY_GAP = FPS // 2
# A hand behind the back, or a face turned away, hides for longer without spoiling the dance.
_MAX_GAP = dict.fromkeys(range(joint.N_JOINTS), FPS) | dict.fromkeys(
    [joint.NOSE, *joint.RIGHT_ARM, *joint.LEFT_ARM], 2 * FPS
)
_HEAD = HUMAN_BONES[joint.bone_to(joint.NOSE)]
_MAX_HOLD = FPS // 5  # at a track's ends there is nothing to move toward
_SWINGING = {*joint.RIGHT_ARM[1:], *joint.LEFT_ARM[1:], *joint.RIGHT_LEG[1:], *joint.LEFT_LEG[1:]}
_GUIDES = (joint.R_HIP, joint.L_HIP, joint.NECK, joint.R_SHOULDER, joint.L_SHOULDER)


def fill_gaps(joints: np.ndarray, any_limb_gap: bool = False) -> np.ndarray:
    """`joints` [frames, 15, 2] with its short gaps filled. Measured joints stay as they are."""
    filled = joints.copy()
    hip = _hip_path(joints)
    absent = long_runs(np.isnan(joints[..., 0]).all(-1), MAX_BODY_GAP + 1)
    known = _fillable(joints[:, joint.MID_HIP], _MAX_GAP[joint.MID_HIP]) & ~absent
    filled[known, joint.MID_HIP] = hip[known]

    for parent, child in joint.BONES:
        bone = joints[:, child] - filled[:, parent]
        # A bone from a filled parent can be too long; measured ones set its length.
        lengths = np.linalg.norm(joints[:, child] - joints[:, parent], axis=-1)
        if np.isnan(lengths).all():
            continue
        guess = _swing(bone, lengths) if child in _SWINGING else interpolate_gaps(bone)
        fillable = any_limb_gap | _fillable(bone, _MAX_GAP[child])
        gaps = np.isnan(joints[:, child, 0]) & fillable & ~absent
        filled[gaps, child] = (filled[:, parent] + guess)[gaps]
    _bend_to_reach(filled, joints)
    # A dancer who keeps their back to the camera has a head all the same.
    neck, faceless = filled[:, joint.NECK], np.isnan(filled[:, joint.NOSE, 0])
    filled[faceless, joint.NOSE] = (neck + _HEAD * (neck - filled[:, joint.MID_HIP]))[faceless]
    return filled


def _fillable(points: np.ndarray, max_gap: int) -> np.ndarray:
    """The frames of `points` [frames, 2] that are known, or near enough to known ones."""
    fillable = np.isfinite(points[:, 0])
    for start, stop in runs(~fillable):
        at_an_end = start == 0 or stop == len(points)
        fillable[start:stop] = stop - start <= (_MAX_HOLD if at_an_end else max_gap)
    return fillable


def _hip_path(joints: np.ndarray) -> np.ndarray:
    """The mid-hip [frames, 2], carried through its gaps by whatever of the trunk is seen."""
    measured = joints[:, joint.MID_HIP]
    hip = measured
    for guide in _GUIDES:
        offset = interpolate_gaps(measured - joints[:, guide])
        hip = np.where(np.isnan(hip), joints[:, guide] + offset, hip)
    return interpolate_gaps(hip)


def _swing(bone: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`bone` [frames, 2] turned through its gaps; a straight line would shrink it on the way."""
    angles = np.arctan2(bone[:, 1], bone[:, 0])
    seen = np.isfinite(angles)
    angles[seen] = np.unwrap(angles[seen])
    angles = interpolate_gaps(angles)
    return interpolate_gaps(lengths)[:, None] * np.stack([np.cos(angles), np.sin(angles)], -1)


def _bend_to_reach(filled: np.ndarray, measured: np.ndarray) -> None:
    """Move each filled elbow and knee until both its bones have their lengths."""
    for root, middle, tip in (joint.RIGHT_ARM, joint.LEFT_ARM, joint.RIGHT_LEG, joint.LEFT_LEG):
        frames = np.isnan(measured[:, middle, 0]) & np.isfinite(measured[:, tip, 0])
        lengths = {
            end: interpolate_gaps(np.linalg.norm(measured[:, middle] - measured[:, end], axis=-1))
            for end in (tip, root)
        }
        point = filled[frames, middle]
        for _ in range(4):
            for end, length in lengths.items():
                span = point - filled[frames, end]
                scale = length[frames] / (np.linalg.norm(span, axis=-1) + 1e-9)
                point = np.where(
                    np.isnan(scale)[:, None], point, point + span * (scale - 1)[:, None]
                )
        filled[frames, middle] = point
