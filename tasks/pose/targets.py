"""The maps that a perfect OpenPose would give for known joints."""

import numpy as np

from syncdance.tasks.pose.decoder import LIMBS, N_PARTS, STRIDE
from syncdance.tasks.pose.layouts import OUR_JOINTS_IN

_SIGMA, _LIMB_HALF_WIDTH = 0.85, 1.0  # map cells


def ideal_maps(poses: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Heat maps [19, h, w] and fields [38, h, w] for `poses` [people, 15, 2] in input pixels."""
    places = np.array(OUR_JOINTS_IN[N_PARTS])
    parts = np.full((len(poses), N_PARTS, 2), np.nan, np.float32)
    parts[:, places[places >= 0]] = (poses[:, places >= 0] + 0.5) / STRIDE - 0.5
    rows, columns = np.indices((height // STRIDE, width // STRIDE), np.float32)
    x, y = (
        columns - parts[..., 0, None, None],
        rows - parts[..., 1, None, None],
    )  # [people, 18, h, w]
    heat = np.nan_to_num(np.exp(-np.minimum(x**2 + y**2, 50) / (2 * _SIGMA**2))).max(0)

    span = parts[:, LIMBS[:, 1]] - parts[:, LIMBS[:, 0]]  # [people, limbs, 2]
    length = np.linalg.norm(span, axis=-1)[..., None, None] + 1e-6
    dx, dy = span[..., 0, None, None] / length, span[..., 1, None, None] / length
    x, y = x[:, LIMBS[:, 0]], y[:, LIMBS[:, 0]]
    along, across = x * dx + y * dy, x * dy - y * dx
    on_limb = (abs(across) <= _LIMB_HALF_WIDTH) & (along >= -1) & (along <= length + 1)
    fields = np.stack([np.where(on_limb, dx, 0).sum(0), np.where(on_limb, dy, 0).sum(0)], 1)
    fields = fields / np.maximum(on_limb.sum(0), 1)[:, None].astype(np.float32)
    return np.concatenate([heat, np.zeros_like(heat[:1])]), fields.reshape(-1, *rows.shape)
