"""Filling in a dance of any length, window by window, with no seams."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import torch
from torch import Tensor

from syncdance.clock import FPS

WINDOW, OVERLAP = 5 * FPS, FPS
_STRIDE = WINDOW - OVERLAP
# Every so many windows start afresh, so a song's stretches are made side by side. The last window
# of each stretch knows the start of the next.
_ROUNDS = 5
_MAX_BATCH = 64
_SLOPE_COST, _LEVEL_COST = 1e-2, 1e-4  # beside jerk: a miss dies away in half a second


def padded_length(n_frames: int) -> int:
    return WINDOW + -(-max(0, n_frames - WINDOW) // _STRIDE) * _STRIDE


def fill(poses: Tensor, make: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """`poses` [dancers, padded length, 30] without their NaNs.

    `make(starts, given)` gives windows [batch, 150, 30] that resemble `given` where it is
    not NaN.
    """
    poses = poses.clone()
    frames = torch.arange(WINDOW, device=poses.device)
    for dancers, starts in _rounds(poses):
        cells = dancers[:, None], starts[:, None] + frames
        poses[cells] = _joined(poses[cells], make(starts, poses[cells]))
    return poses


def _rounds(poses: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of windows that do not overlap and, as `poses` then stands, are not yet whole."""
    for turn in range(_ROUNDS):
        if turn * _STRIDE + WINDOW > poses.shape[1]:
            return
        gaps = poses[:, turn * _STRIDE :].isnan().any(-1).unfold(1, WINDOW, _ROUNDS * _STRIDE)
        wanted = gaps.any(-1).nonzero()
        for batch in wanted.split(_MAX_BATCH) if len(wanted) else ():
            yield batch[:, 0], (turn + _ROUNDS * batch[:, 1]) * _STRIDE


def _joined(given: Tensor, made: Tensor) -> Tensor:
    """`given` [batch, frames, 30] where it is known. Elsewhere `made`, bent to meet it."""
    misses = (given - made).mT.flatten(0, 1)  # a row for each coordinate
    patterns, which = misses.isfinite().unique(dim=0, return_inverse=True)
    for index, known in enumerate(patterns):
        rows = which == index
        misses[rows] = misses[rows].nan_to_num() @ _easing(tuple(known.tolist())).to(made)
    return given.where(given.isfinite(), made + misses.view_as(made.mT).mT)


@lru_cache(64)
def _easing(known: tuple[bool, ...]) -> Tensor:
    """Carries a miss at the `known` frames on into the others [frames, frames], dying away
    smoothly."""
    identity = torch.eye(len(known), dtype=torch.float64)
    slope, jerk = (identity.diff(n=order, dim=0) for order in (1, 3))
    cost = jerk.T @ jerk + _SLOPE_COST * slope.T @ slope + _LEVEL_COST * identity
    held = 1e6 * torch.tensor(known) * identity
    return torch.linalg.solve(cost + held, held).T
