"""The one skeleton: the first 15 joints of OpenPose's BODY_25. x runs right and y down."""

import numpy as np

JOINTS = (
    "nose", "neck",
    "right_shoulder", "right_elbow", "right_wrist",
    "left_shoulder", "left_elbow", "left_wrist",
    "mid_hip",
    "right_hip", "right_knee", "right_ankle",
    "left_hip", "left_knee", "left_ankle",
)  # fmt: skip
N_JOINTS = len(JOINTS)
(
    NOSE, NECK,
    R_SHOULDER, R_ELBOW, R_WRIST,
    L_SHOULDER, L_ELBOW, L_WRIST,
    MID_HIP,
    R_HIP, R_KNEE, R_ANKLE,
    L_HIP, L_KNEE, L_ANKLE,
) = range(N_JOINTS)  # fmt: skip

# (parent, child), each parent before its children.
BONES = (
    (MID_HIP, NECK), (NECK, NOSE),
    (NECK, R_SHOULDER), (R_SHOULDER, R_ELBOW), (R_ELBOW, R_WRIST),
    (NECK, L_SHOULDER), (L_SHOULDER, L_ELBOW), (L_ELBOW, L_WRIST),
    (MID_HIP, R_HIP), (R_HIP, R_KNEE), (R_KNEE, R_ANKLE),
    (MID_HIP, L_HIP), (L_HIP, L_KNEE), (L_KNEE, L_ANKLE),
)  # fmt: skip
PARENTS, CHILDREN = (list(joints) for joints in zip(*BONES, strict=True))

RIGHT_ARM, LEFT_ARM = [R_SHOULDER, R_ELBOW, R_WRIST], [L_SHOULDER, L_ELBOW, L_WRIST]
RIGHT_LEG, LEFT_LEG = [R_HIP, R_KNEE, R_ANKLE], [L_HIP, L_KNEE, L_ANKLE]
# The mid-hip carries both halves, and belongs to neither.
UPPER_BODY, LOWER_BODY = [NOSE, NECK, *RIGHT_ARM, *LEFT_ARM], [*RIGHT_LEG, *LEFT_LEG]
ANKLES = [R_ANKLE, L_ANKLE]
# `pose[MIRROR]` exchanges the left and right labels.
MIRROR = [NOSE, NECK, *LEFT_ARM, *RIGHT_ARM, MID_HIP, *LEFT_LEG, *RIGHT_LEG]


def bone_vectors(joints: np.ndarray) -> np.ndarray:
    """[..., 15, 2 or 3] to [..., 14, 2], in the order of `BONES`."""
    return joints[..., CHILDREN, :2] - joints[..., PARENTS, :2]


def bone_lengths(joints: np.ndarray) -> np.ndarray:
    """[..., 15, 2 or 3] to [..., 14]."""
    return np.linalg.norm(bone_vectors(joints), axis=-1)


def bone_to(*children: int) -> list[int]:
    """The places in `BONES` of the bones that end at these joints."""
    return [CHILDREN.index(child) for child in children]


def mirrored(joints: np.ndarray) -> np.ndarray:
    """[..., 15, 2] as a mirror at x = 0 shows it."""
    return joints[..., MIRROR, :] * np.array([-1, 1], joints.dtype)
