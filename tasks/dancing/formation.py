"""Standing dancers in staggered rows, and keeping them out of each other."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from syncdance.clock import FPS
from syncdance.models.posture import Footing, moved
from syncdance.skeleton import MID_HIP
from syncdance.tasks.render.settings import Layout

MIN_GAP = 1.0  # torsos between the hips of neighbours
_ROW_LENGTH = {"landscape": 5, "portrait": 3}
_SPACING = 2.7
_ROW_RISE, _ROW_SCALE = 0.95, 0.88  # each row stands higher in the picture, and looks smaller
_GIVING_WAY = FPS // 2


def in_formation(poses: np.ndarray, layout: Layout, lead: Footing | None = None) -> np.ndarray:
    """Joints for `poses` [frames, dancers, 15, 2], round a lead who stays as they are."""
    n_frames, n_dancers = poses.shape[:2]
    lead = lead or Footing(np.zeros((n_frames, 2)), np.ones(n_frames))
    own = poses[..., MID_HIP, 0].mean(0) * (np.arange(n_dancers) > 0)
    poses = moved(poses, -own)
    joints = np.empty_like(poses)
    for depth, (dancers, places) in enumerate(_rows(n_dancers, layout)):
        scale = _ROW_SCALE**depth
        places = own if n_dancers == 2 else places  # a duet keeps the distance that it learnt
        across = places + _room(poses[:, dancers, MID_HIP, 0] + places)
        for dancer, steps in zip(dancers, across.T, strict=True):
            footing = lead.shifted(steps * scale, _ROW_RISE * depth, scale)
            joints[:, dancer] = footing.place(poses[:, dancer])
    return joints


def _rows(n_dancers: int, layout: Layout) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each row's dancers from its middle outwards, and their places across. The front is first."""
    n_rows = -(-n_dancers // _ROW_LENGTH[layout])
    sizes = [len(part) for part in np.array_split(range(n_dancers), n_rows)][::-1]
    rows = []
    for depth, dancers in enumerate(np.split(np.arange(n_dancers), np.cumsum(sizes)[:-1])):
        rank = np.arange(len(dancers))
        slots = (rank + 1) // 2 * np.where(rank % 2, 1, -1)
        # Every other row stands in the gaps of the one before it.
        rows.append((dancers, (slots - depth % 2 / 2) * _SPACING))
    return rows


def _room(hips: np.ndarray) -> np.ndarray:
    """How far [frames, dancers] each of a row's `hips` steps outwards. The first stays."""
    steps = np.zeros_like(hips)
    order = np.argsort(hips.mean(0)).tolist()
    middle = order.index(0)
    for side, dancers in ((1, order[middle:]), (-1, order[middle::-1])):
        for inner, outer in pairwise(dancers):
            lack = (MIN_GAP - side * (hips[:, outer] - hips[:, inner] - steps[:, inner])).clip(0)
            # Widened by as much as it is then smoothed, so that it never falls short.
            lack = maximum_filter1d(lack, 2 * _GIVING_WAY + 1)
            steps[:, outer] = side * uniform_filter1d(
                uniform_filter1d(lack, _GIVING_WAY), _GIVING_WAY
            )
    return steps
