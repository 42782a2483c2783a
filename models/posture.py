"""Poses as models see them: the same for a near dancer as for a far one.

A pose is [15, 2] in the dancer's own torsos. The mid-hip's place holds the root: across from the
lead's slowly moving spot, and down from the dancer's own floor. All other joints are offsets from
the mid-hip.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from syncdance.body import apparent_size, floor_height, interpolate_gaps
from syncdance.clock import FPS
from syncdance.skeleton import MID_HIP, N_JOINTS

POSE_SIZE = 2 * N_JOINTS
_CAMERA_DISTANCE = 7  # torsos, as is usual when whole dancers fill the picture


@dataclass(frozen=True)
class Footing:
    """Where a dancer stands and how large they look, frame by frame."""

    origin: np.ndarray  # [frames, 2]
    size: np.ndarray  # [frames]

    @classmethod
    def of(cls, joints: np.ndarray) -> Self:
        """`joints` [frames, 15, 2] may have gaps."""
        across = _slow(interpolate_gaps(joints[:, MID_HIP, 0]))
        return cls(np.stack([across, floor_height(joints)], -1), apparent_size(joints))

    def shifted(self, across: np.ndarray | float, up: float, scale: float) -> "Footing":
        """A neighbour's, in this dancer's torsos."""
        steps = np.stack(np.broadcast_arrays(across, -up), -1) * _slow(self.size)[:, None]
        return Footing(self.origin + steps, self.size * scale)

    def restore(self, poses: np.ndarray) -> np.ndarray:
        """The joints [frames, 15, 2] of the one dancer whose footing this is: `encode` undone."""
        return decode(poses) * self.size[:, None, None] + self.origin[:, None]

    def place(self, poses: np.ndarray) -> np.ndarray:
        """Stand `poses` [frames, 15, 2] here, as joints."""
        across = _slow(poses[:, MID_HIP, 0])
        return self.shifted(across, 0, 1).restore(moved(poses, -across))


def encode(joints: np.ndarray) -> np.ndarray:
    """Joints [frames, dancers, 15, 2], lead first and in any unit, to poses of the same shape."""
    footings = [Footing.of(dancer) for dancer in joints.swapaxes(0, 1)]
    size = np.stack([footing.size for footing in footings], 1)
    origin = np.stack([footing.origin for footing in footings], 1)
    hips = joints[:, :, MID_HIP]
    poses = (joints - hips[:, :, None]) / size[..., None, None]
    poses[:, :, MID_HIP] = (hips - origin) / size[..., None]
    # By the slow size: any wobble in it, times the distance, would slide the partner about.
    poses[:, :, MID_HIP, 0] += (origin[..., 0] - origin[:, :1, 0]) / _slow(size[:, :1])
    if len(footings) == 2:
        # On one floor, a partner who stood behind the lead would stand inside them. They are
        # moved as far to the side as they really were away.
        across = np.mean(poses[:, 1, MID_HIP, 0] - poses[:, 0, MID_HIP, 0])
        behind = _CAMERA_DISTANCE * np.mean(np.log(size[:, 0] / size[:, 1]))
        poses[:, 1, MID_HIP, 0] += np.copysign(np.hypot(across, behind), across) - across
    return poses.astype(np.float32)


def decode(poses: np.ndarray) -> np.ndarray:
    """Poses [..., 15, 2] to joints in torsos, on a floor at y = 0."""
    root = poses[..., MID_HIP, :]
    joints = poses + root[..., None, :]
    joints[..., MID_HIP, :] = root
    return joints


def moved(poses: np.ndarray, across: np.ndarray | float) -> np.ndarray:
    """`poses` [..., 15, 2], stood `across` [...] further to the right."""
    poses = poses.copy()
    poses[..., MID_HIP, 0] += across
    return poses


def blank(n_frames: int, n_dancers: int) -> np.ndarray:
    """Poses [frames, dancers, 15, 2] of which none is known yet."""
    return np.full((n_frames, n_dancers, N_JOINTS, 2), np.nan, np.float32)


def partner_is_left(poses: np.ndarray) -> bool:
    """Of `poses` [frames, 2, 15, 2]. Models learn with the partner on the right: the mean of
    both sides would be inside the lead."""
    return bool(np.mean(poses[:, 1, MID_HIP, 0] - poses[:, 0, MID_HIP, 0]) < 0)


def _slow(values: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(values, 2 * FPS, axis=0, mode="reflect")
