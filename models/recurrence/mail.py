"""How the programs of one Triton kernel share out a ring, and hand activations to each other.

Each program holds 16 units of one layer, and their weights, from the first frame to the last. Each
layer has a mailbox of 16-bit floats, filled beforehand with a NaN that no arithmetic gives, and a
reader reads until none is left. That takes one trip through the cache where a barrier would take
three, and layers that need not wait for each other do not.

A line is one frame of one row of the batch. A span is a launch's first row, the batch's size, the
first frame and the frame after the last.
"""

import torch
import triton
import triton.language as tl
from triton.language import constexpr, tensor

ROWS = constexpr(16)  # of the batch in one launch
UNITS = constexpr(16)
WARPS = constexpr(4)  # each multiplies its own part of the inputs
SPAN = ("row", "batch", "start", "stop")
_UNSENT = constexpr(-1)
_PATIENCE = constexpr(100_000)  # reads; after a fault the result is NaN, and the GPU does not hang


def empty_mailbox(tape: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """For a `tape` [frames, batch, width], with a frame of zeros after its last."""
    shape = 1 + len(tape), *tape.shape[1:]
    mailbox = tape.new_full(shape, _UNSENT.value, dtype=torch.int16).view(dtype)
    mailbox[-1] = 0
    return mailbox


@triton.jit
def share(span: tl.tuple, unit: tensor) -> tl.tuple:
    """A program's units and rows, which of the rows exist, and the rest of its span."""
    row, batch, start, stop = span
    rows = row.to(tl.int64) + tl.arange(0, ROWS)
    units = tl.multiple_of(unit, UNITS) + tl.arange(0, UNITS)
    return units, rows, rows < batch, batch, start, stop


@triton.jit
def weights_at(starts: tensor, N_INPUTS: constexpr, stride: constexpr) -> tensor:
    """[warps, inputs of each, units], from where each unit's weights start."""
    return tl.load(starts + _by_warp(N_INPUTS)[:, :, None] * stride)


@triton.jit
def listening(free: tensor, lines: tensor, is_row: tensor) -> tensor:
    """A forced frame does not wait for the one before, so the layers overlap like a pipeline."""
    if free is not None:
        is_row &= tl.load(free + lines, is_row, 0) > 0
    return is_row


@triton.jit
def receive(starts: tensor, is_wanted: tensor, WIDTH: constexpr) -> tensor:
    """[warps, rows, inputs of each], from where each row's message starts; 0 if not wanted."""
    cells, mask = starts[None, :, None] + _by_warp(WIDTH)[:, None, :], is_wanted[None, :, None]
    message, reads = tl.load(cells, mask, 0, volatile=True), 1
    while (tl.max(message.to(tl.int16, bitcast=True) == _UNSENT) > 0) & (reads < _PATIENCE):
        message, reads = tl.load(cells, mask, 0, volatile=True), reads + 1
    return message


@triton.jit
def send(cells: tensor, values: tensor, mask: tensor) -> None:
    tl.store(cells, values.to(cells.dtype.element_ty), mask, cache_modifier=".cg")


@triton.jit
def _by_warp(WIDTH: constexpr) -> tensor:
    return tl.arange(0, WARPS)[:, None] * (WIDTH // WARPS) + tl.arange(0, WIDTH // WARPS)
