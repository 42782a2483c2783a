"""Filling in a dance of any length, window by window, with no seams."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from syncdance.clock import FPS

WINDOW, OVERLAP = 5 * FPS, FPS
_STRIDE = WINDOW - OVERLAP
# Every so many windows start afresh, so a song's stretches are made side by side. The last window
# of each stretch knows the start of the next.
_ROUNDS = 5
_MAX_BATCH = 64


def padded_length(n_frames: int) -> int:
    return WINDOW + -(-max(0, n_frames - WINDOW) // _STRIDE) * _STRIDE


def fill(poses: Tensor, make: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """`poses` [dancers, padded length, 30] without their NaNs.

    `make(starts, given)` gives windows [batch, 150, 30] that go on from `given` where it is
    not NaN.
    """
    poses = poses.clone()
    frames = torch.arange(WINDOW, device=poses.device)
    for dancers, starts in _rounds(poses):
        cells = dancers[:, None], starts[:, None] + frames
        given = poses[cells]
        poses[cells] = given.where(given.isfinite(), make(starts, given))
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
