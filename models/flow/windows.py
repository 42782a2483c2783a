"""Filling in a dance of any length, window by window, with no seams."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from syncdance.clock import FPS

WINDOW, OVERLAP = 5 * FPS, FPS
_STRIDE = WINDOW - OVERLAP
# Every so many windows start afresh, so a song's stretches are made side by side. The last window
# of each stretch knows the start of the next.
_ROUNDS = 5
_MAX_BATCH = 64
_RUN_UP = 2 * OVERLAP // 3  # the fewest frames in which to get from one pose to another


def padded_length(n_frames: int) -> int:
    return WINDOW + -(-max(0, n_frames - WINDOW) // _STRIDE) * _STRIDE


def fill(poses: Tensor, make: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """`poses` [dancers, padded length, 30] without their NaNs.

    `make(starts, given)` gives windows [batch, 150, 30] that go on from `given` where it is
    not NaN.
    """
    padded = F.pad(poses, (0, 0, _RUN_UP, _RUN_UP), value=torch.nan)
    poses = padded[:, _RUN_UP:-_RUN_UP]
    frames = torch.arange(WINDOW + 2 * _RUN_UP, device=poses.device)
    for dancers, starts in _rounds(poses):
        cells = dancers[:, None], starts[:, None] + frames
        before, given, after = padded[cells].split([_RUN_UP, WINDOW, _RUN_UP], 1)
        made = make(starts, given).clone()
        # Known poses just out of this window's sight are left for its neighbour to arrive at.
        for edge, near, beyond in ((0, slice(_RUN_UP), before), (-1, slice(-_RUN_UP, None), after)):
            is_blind = given[:, edge].isnan() & beyond.isfinite().any(1)
            made[:, near].masked_fill_(is_blind[:, None], torch.nan)
        padded[cells] = torch.cat([before, given.where(given.isfinite(), made), after], 1)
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
