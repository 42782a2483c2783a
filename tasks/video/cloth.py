"""The colours that people wear, which help to tell them apart."""

import cv2
import numpy as np

from syncdance import skeleton as joint

# Cloth is sampled along these lines: down the trunk, and down the thighs.
_CLOTH = np.array([
    [(joint.R_SHOULDER, joint.L_HIP), (joint.L_SHOULDER, joint.R_HIP)],
    [(joint.R_HIP, joint.R_KNEE), (joint.L_HIP, joint.L_KNEE)],
])  # fmt: skip
_ALONG_CLOTH = np.linspace(0.2, 0.75, 5)[:, None]


def cloth_colours(image: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """CIELAB [people, 2, 3] of the trunk and legs of `joints` [people, 15, 2]."""
    if not len(joints):
        return np.empty((0, 2, 3), np.float32)
    starts, ends = joints[:, _CLOTH[..., 0], None], joints[:, _CLOTH[..., 1], None]
    points = (starts + _ALONG_CLOTH * (ends - starts)).reshape(2 * len(joints), -1, 2)
    x, y = np.nan_to_num(points).clip(0, np.array(image.shape[1::-1]) - 1).round().astype(int).T
    samples = cv2.cvtColor(np.ascontiguousarray(image[y.T, x.T]), cv2.COLOR_BGR2LAB)
    whole = np.isfinite(points).all((1, 2))[:, None]
    return np.where(whole, samples.mean(1), np.nan).astype(np.float32).reshape(-1, 2, 3)
