"""A flat figure with fixed bone lengths, posed by a few controls. Lengths are in torsos."""

from typing import NamedTuple

import numpy as np

from syncdance import skeleton as joint

_THIGH, _SHIN, _UPPER_ARM, _FOREARM = 0.75, 0.73, 0.55, 0.5
_HALF_SHOULDERS, _HALF_HIPS, _HEAD = 0.34, 0.2, 0.36


class Stance(NamedTuple):
    """Angles are in degrees. Those of the arms open outward from hanging straight down."""

    sway: float = 0  # the hips, toward the right of the picture
    crouch: float = 0.05
    lean: float = 0
    right_arm: float = 15
    right_forearm: float = 10
    left_arm: float = 15
    left_forearm: float = 10
    right_step: float = 0.3  # outward from the centre line
    left_step: float = 0.3
    right_lift: float = 0
    left_lift: float = 0
    jump: float = 0

    def other_side(self) -> "Stance":
        return Stance(
            -self.sway, self.crouch, -self.lean,
            self.left_arm, self.left_forearm, self.right_arm, self.right_forearm,
            self.left_step, self.right_step, self.left_lift, self.right_lift, self.jump,
        )  # fmt: skip


def pose_puppet(controls: np.ndarray) -> np.ndarray:
    """`Stance` values [frames, 12] to joints [frames, 15, 2] that face us and stand on y = 0."""
    stance = dict(zip(Stance._fields, controls.T, strict=True))
    pose = np.zeros((len(controls), joint.N_JOINTS, 2))
    hip = np.stack([stance["sway"], stance["crouch"] - _THIGH - _SHIN], -1)
    pose[:, joint.MID_HIP] = hip
    pose[:, joint.NECK] = hip + _direction(180 - stance["lean"])
    pose[:, joint.NOSE] = pose[:, joint.NECK] + _HEAD * _direction(180 - 1.8 * stance["lean"])
    across = _direction(90 - stance["lean"])

    sides = (
        ("right", -1, joint.RIGHT_ARM, joint.RIGHT_LEG),
        ("left", 1, joint.LEFT_ARM, joint.LEFT_LEG),
    )
    for side, outward, arm, leg in sides:
        shoulder = pose[:, joint.NECK] + outward * _HALF_SHOULDERS * across
        elbow = shoulder + _UPPER_ARM * _direction(outward * stance[f"{side}_arm"])
        wrist = elbow + _FOREARM * _direction(outward * stance[f"{side}_forearm"])
        pose[:, arm] = np.stack([shoulder, elbow, wrist], 1)
        foot = np.stack([outward * stance[f"{side}_step"], -stance[f"{side}_lift"]], -1)
        pose[:, leg] = _reach(hip + np.array([outward * _HALF_HIPS, 0]), foot, outward)
    pose[..., 1] -= stance["jump"][:, None]
    return pose.astype(np.float32)


def _direction(degrees: np.ndarray) -> np.ndarray:
    """Unit vectors [frames, 2]: 0 points down and 90 to the right."""
    return np.stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))], -1)


def _reach(hip: np.ndarray, foot: np.ndarray, outward: int) -> np.ndarray:
    """Hip, knee and ankle [frames, 3, 2] of a leg that reaches for `foot`, its knee bent out."""
    span = foot - hip
    distance = np.hypot(*span.T).clip(0.2, _THIGH + _SHIN - 0.005)
    heading = np.degrees(np.arctan2(*span.T))
    bend = np.degrees(np.arccos((_THIGH**2 + distance**2 - _SHIN**2) / (2 * _THIGH * distance)))
    knee = hip + _THIGH * _direction(heading + outward * bend)
    return np.stack([hip, knee, hip + distance[:, None] * _direction(heading)], 1)
