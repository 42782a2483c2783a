"""Other skeletons, and how they become ours."""

import numpy as np

from syncdance.skeleton import L_HIP, L_SHOULDER, MID_HIP, N_JOINTS, NECK, NOSE, R_HIP, R_SHOULDER

# For each of our joints, its place in the skeleton with that many joints; -1 where it has none.
OUR_JOINTS_IN = {
    15: list(range(N_JOINTS)),
    17: [0, -1, 6, 8, 10, 5, 7, 9, -1, 12, 14, 16, 11, 13, 15],  # COCO
    18: [0, 1, 2, 3, 4, 5, 6, 7, -1, 8, 9, 10, 11, 12, 13],  # OpenPose's COCO-18
    25: list(range(N_JOINTS)),  # OpenPose's BODY_25
}
_EARS_IN = {17: (3, 4), 18: (16, 17), 25: (17, 18)}


def to_our_skeleton(keypoints: np.ndarray) -> np.ndarray:
    """[..., 15, 17, 18 or 25, 3] to [..., 15, 3]: x, y and confidence, NaN where unseen."""
    n_joints = keypoints.shape[-2]
    places = np.array(OUR_JOINTS_IN[n_joints])
    ours = keypoints[..., places, :].astype(np.float32)
    ours[..., places < 0, :] = np.nan
    stand_ins = {
        NECK: ours[..., [R_SHOULDER, L_SHOULDER], :],
        MID_HIP: ours[..., [R_HIP, L_HIP], :],
    }
    if n_joints in _EARS_IN:
        # A dancer who turns their back shows no nose, but still has a head.
        stand_ins[NOSE] = keypoints[..., _EARS_IN[n_joints], :]
    for joint, pair in stand_ins.items():
        unseen = np.isnan(ours[..., joint, :1])
        ours[..., joint, :] = np.where(unseen, pair.mean(-2), ours[..., joint, :])
    return ours
