"""How unlike two poses or two outfits are, and the best pairing by such costs."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from syncdance.skeleton import MIRROR, N_JOINTS

EITHER_WAY = np.array([range(N_JOINTS), MIRROR])  # the joints as labelled, and with sides exchanged
# The trunk moves least and is found most surely, so it says most about who is who.
_JOINT_WEIGHTS = np.array([2, 3, 2, 0.7, 0.3, 2, 0.7, 0.3, 3, 2, 1.2, 1, 2, 1.2, 1], np.float32)
_MIN_SHARED_WEIGHT = 3.0
_LAB_WEIGHTS = np.array([0.4, 1, 1], np.float32)  # lightness changes as dancers pass the lamps
_COLOUR_SCALE = 14.0


def pose_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Mean distance between poses [..., 15, 2] that broadcast, whichever way a detector took
    left and right. Infinite when they share too few joints."""
    offsets = first[..., None, :, :] - second[..., EITHER_WAY, :]
    distances = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
    shared = np.isfinite(distances)
    weight = shared @ _JOINT_WEIGHTS
    # Averaging roots lets one stray joint count for little.
    roots = np.sqrt(np.fmax(distances, 0))
    mean = (roots @ _JOINT_WEIGHTS / np.maximum(weight, 1e-6)) ** 2
    return np.where(weight >= _MIN_SHARED_WEIGHT, mean, np.inf).min(-1)


def colour_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """About 1 for one outfit [..., 2, 3] in two pictures, more for two outfits, 0 if unknown."""
    garments = np.sqrt((first - second) ** 2 @ _LAB_WEIGHTS**2) / _COLOUR_SCALE
    return np.fmax(garments, 0).sum(-1) / np.maximum(np.isfinite(garments).sum(-1), 1)


def best_pairs(costs: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the cheapest pairing, where leaving a pair apart costs `limit`."""
    rows, columns = linear_sum_assignment(np.fmin(costs, limit))
    paired = costs[rows, columns] < limit
    return rows[paired], columns[paired]
