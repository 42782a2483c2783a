"""What the people say about shot cuts, which the picture alone can get wrong."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from syncdance.body import pose_size
from syncdance.clock import FPS
from syncdance.skeleton import N_JOINTS
from syncdance.tasks.motion.matching import pose_distance

_CARRIES_ON, _LEAPS = 0.15, 0.8  # torsos between two frames at the clock's rate
_MAIN_SHARE = 0.6  # of the largest person's size
_MIN_JOINTS = 9
_PAIRS_AT_ONCE = 1 << 13


def find_cuts(
    moves: np.ndarray, times_s: np.ndarray, picture_changes: np.ndarray | None = None
) -> np.ndarray:
    """Which pictures begin a shot, from `moves_of` their people.

    A cut in an inset changes the picture while the dancers carry on. A jump cut from a fixed
    camera hardly changes it, while they all leap.
    """
    counts, least, usual = moves
    elapsed = (np.diff(times_s, prepend=-1) * FPS).clip(1)

    leaps = np.isfinite(least) & (least > _LEAPS * elapsed)
    # A stray detection in a frame that misses the dancer leaps there and back.
    calm = np.pad(least < _LEAPS * elapsed, 1, constant_values=True)
    # Nor is it a cut when one dancer steps out from behind another, who is hidden in turn.
    all_seen = (counts > 1) | (maximum_filter1d(counts, FPS // 2) == 1)
    cuts = leaps & calm[:-2] & calm[2:] & all_seen & np.roll(all_seen, 1)
    if picture_changes is not None:
        cuts |= picture_changes & ~(usual < _CARRIES_ON * elapsed)
    cuts[0] = True
    return cuts


def moves_of(people: Sequence[np.ndarray], before: np.ndarray) -> np.ndarray:
    """[3, pictures]: how many main people each picture has, and the least and the median of their
    distances in torsos from anyone in the last. `before` are the people ahead of the first."""
    people = [before, *people]
    most = max(1, *map(len, people))
    step = _PAIRS_AT_ONCE // most**2 + 1
    moves = []
    for start in range(0, len(people) - 1, step):
        some = people[start : start + step + 1]
        joints = np.full((len(some), most, N_JOINTS, 2), np.nan, np.float32)
        for places, found in zip(joints, some, strict=True):
            places[: len(found)] = found
        moves.append(_moves(joints))
    return np.hstack(moves)


def _moves(joints: np.ndarray) -> np.ndarray:
    """Of all but the first picture of `joints` [pictures, people, 15, 2]."""
    sizes = np.where(np.isfinite(joints[..., 0]).sum(-1) >= _MIN_JOINTS, pose_size(joints), np.nan)
    main = sizes > _MAIN_SHARE * np.fmax.reduce(sizes, 1, keepdims=True)
    counts = main.sum(1)
    nearest = pose_distance(joints[:-1, None], joints[1:, :, None]).min(-1)
    # NaN sorts last, so the main people's moves come first.
    moves = np.sort(nearest / np.where(main[1:] & (counts[:-1, None] > 0), sizes[1:], np.nan))
    middle = np.stack([(counts[1:] - 1).clip(0) // 2, counts[1:] // 2], 1)
    return np.stack([counts[1:], moves[:, 0], np.take_along_axis(moves, middle, 1).mean(1)])
