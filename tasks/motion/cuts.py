"""What the people say about shot cuts, which the picture alone can get wrong."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from syncdance.body import pose_size
from syncdance.clock import FPS
from syncdance.tasks.motion.matching import pose_distance

_CARRIES_ON, _LEAPS = 0.15, 0.8  # torsos between two frames at the clock's rate
_MAIN_SHARE = 0.6  # of the largest person's size
_MIN_JOINTS = 9


def find_cuts(
    people: Sequence[np.ndarray], times_s: np.ndarray, picture_changes: np.ndarray | None = None
) -> np.ndarray:
    """Which pictures begin a shot, from each one's `people` [people, 15, 2].

    A cut in an inset changes the picture while the dancers carry on. A jump cut from a fixed
    camera hardly changes it, while they all leap.
    """
    main = [_main_people(joints) for joints in people]
    least, usual = np.full((2, len(people)), np.nan)
    for index in range(1, len(people)):
        before, (now, sizes) = people[index - 1], main[index]
        if len(now) and len(main[index - 1][0]):
            moves = pose_distance(before, now[:, None]).min(-1) / sizes
            least[index], usual[index] = moves.min(), np.median(moves)
    elapsed = (np.diff(times_s, prepend=-1) * FPS).clip(1)

    leaps = np.isfinite(least) & (least > _LEAPS * elapsed)
    # A stray detection in a frame that misses the dancer leaps there and back.
    calm = np.pad(least < _LEAPS * elapsed, 1, constant_values=True)
    # Nor is it a cut when one dancer steps out from behind another, who is hidden in turn.
    counts = np.array([len(sizes) for _, sizes in main])
    all_seen = (counts > 1) | (maximum_filter1d(counts, FPS // 2) == 1)
    cuts = leaps & calm[:-2] & calm[2:] & all_seen & np.roll(all_seen, 1)
    if picture_changes is not None:
        cuts |= picture_changes & ~(usual < _CARRIES_ON * elapsed)
    cuts[0] = True
    return cuts


def _main_people(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    joints = joints[np.isfinite(joints[..., 0]).sum(-1) >= _MIN_JOINTS]
    sizes = pose_size(joints)
    main = sizes > _MAIN_SHARE * np.fmax.reduce(sizes, initial=0)
    return joints[main], sizes[main]
