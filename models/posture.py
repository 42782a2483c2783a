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


@dataclass(frozen=True)
class Footing:
    """Where a dancer stands and how large they look, frame by frame."""

    origin: np.ndarray  # [frames, 2]
    size: np.ndarray  # [frames]

    @classmethod
    def of(cls, joints: np.ndarray) -> Self:
        """`joints` [frames, 15, 2] may have gaps."""
        spot = gaussian_filter1d(interpolate_gaps(joints[:, MID_HIP, 0]), 2 * FPS, mode="reflect")
        return cls(np.stack([spot, floor_height(joints)], -1), apparent_size(joints))

    def place(self, joints: np.ndarray) -> np.ndarray:
        """Stand `joints` [frames, 15, 2] from `decode` here."""
        return joints * self.size[:, None, None] + self.origin[:, None]


def encode(joints: np.ndarray) -> np.ndarray:
    """Joints [frames, dancers, 15, 2], lead first and in any unit, to poses of the same shape."""
    footings = [Footing.of(dancer) for dancer in joints.swapaxes(0, 1)]
    size = np.stack([footing.size for footing in footings], 1)
    floor = np.stack([footing.origin[:, 1] for footing in footings], 1)
    hips = joints[:, :, MID_HIP]
    poses = (joints - hips[:, :, None]) / size[..., None, None]
    poses[:, :, MID_HIP, 0] = (hips[..., 0] - footings[0].origin[:, :1]) / size[:, :1]
    poses[:, :, MID_HIP, 1] = (hips[..., 1] - floor) / size
    return poses.astype(np.float32)


def decode(poses: np.ndarray) -> np.ndarray:
    """Poses [..., 15, 2] to joints in torsos, on a floor at y = 0."""
    root = poses[..., MID_HIP, :]
    joints = poses + root[..., None, :]
    joints[..., MID_HIP, :] = root
    return joints


def partner_is_left(poses: np.ndarray) -> bool:
    """Of `poses` [frames, 2, 15, 2]. Models learn with the partner on the right: the mean of
    both sides would be inside the lead."""
    return bool(np.mean(poses[:, 1, MID_HIP, 0] - poses[:, 0, MID_HIP, 0]) < 0)
