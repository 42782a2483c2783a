"""Undoing a detector's confusions of left and right."""

import numpy as np

from syncdance.body import mean_of_seen
from syncdance.skeleton import LEFT_ARM, LEFT_LEG, MID_HIP, N_JOINTS, NECK, RIGHT_ARM, RIGHT_LEG

# In torsos of joint travel. Each frame of disagreeing with the detector costs a little, so that
# a turn through profile, where the sides coincide, cannot leave the rest of the dance reversed.
_DISAGREEING, _SWITCHING = 0.03, 0.15
_PAIRS = (
    (NECK, RIGHT_ARM, LEFT_ARM),
    (MID_HIP, RIGHT_LEG, LEFT_LEG),
    (MID_HIP, RIGHT_LEG[1:], LEFT_LEG[1:]),  # shins alone are confused whenever legs cross
)


def unflipped_order(joints: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The order [frames, 15] in which the limbs of `joints` [frames, 15, 2] move least."""
    order = np.tile(np.arange(N_JOINTS), (len(joints), 1))
    for anchor, right, left in _PAIRS:
        current = np.take_along_axis(joints, order[..., None], 1)
        limbs = (current[:, right + left] - current[:, [anchor]]) / size[:, None, None]
        frames = np.flatnonzero(np.isfinite(limbs[..., 0]).sum(-1) > len(right))
        if len(frames) < 2:
            continue
        limbs = limbs[frames]
        exchanged = np.roll(limbs, len(right), axis=1)
        kept, crossed = _travel(limbs[:-1], limbs[1:]), _travel(limbs[:-1], exchanged[1:])
        # After a gap the limbs may be anywhere, so where they were says less.
        saving = np.nan_to_num((kept - crossed) / np.diff(frames))
        # In a fast spin the sides really do change places, but no faster than they move around it.
        pace = np.pad(np.nan_to_num(np.fmin(kept, crossed) / np.diff(frames)), 1, "edge")
        spinning = np.minimum((pace[:-2] + pace[2:]) / 2, saving.clip(0))
        flipped = frames[_cheapest_flips(saving - spinning)]
        order[np.ix_(flipped, right + left)] = order[np.ix_(flipped, left + right)]
    return order


def _travel(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The summed travel [frames] of limbs [frames, joints, 2], as if all joints were seen."""
    distances = np.linalg.norm(after - before, axis=-1)
    return mean_of_seen(distances, -1) * distances.shape[1]


def _cheapest_flips(savings: np.ndarray) -> np.ndarray:
    """Viterbi over kept and flipped, where a switch saves `savings` [frames - 1]."""
    kept, flipped = 0.0, _DISAGREEING
    switched = []
    for saving in savings.tolist():
        switch = _SWITCHING - saving
        switched.append((flipped + switch < kept, kept + switch < flipped))
        kept, flipped = min(kept, flipped + switch), min(flipped, kept + switch) + _DISAGREEING
    states = [flipped < kept]
    for arrivals in reversed(switched):
        states.append(states[-1] != arrivals[states[-1]])
    return np.array(states[::-1])
