"""The one product that a loop over frames spends its time in."""

from collections.abc import Callable

import torch
from torch import Tensor

_LARGE, _BAGS = 2**18, 4  # weights; shares of the inputs, for as many cores


def adder(matrix: Tensor, batch: int) -> Callable[[Tensor, Tensor], Tensor]:
    """Adds inputs [batch, rows] times `matrix` [rows, columns] to a total, in place."""
    matrix = matrix.contiguous()
    if batch > 1 or matrix.numel() < _LARGE or not matrix.is_cpu:
        return lambda total, inputs: total.addmm_(inputs, matrix)

    # For one row, BLAS reads the matrix at half the speed of this weighted sum of its rows.
    rows, ones = torch.arange(len(matrix)), matrix.new_ones(1, _BAGS)
    starts = torch.arange(_BAGS) * len(matrix) // _BAGS
    matrix = matrix.detach()

    def add(total: Tensor, inputs: Tensor) -> Tensor:
        bags = torch.embedding_bag(matrix, rows, starts, False, 0, False, inputs.view(-1))[0]
        return total.addmm_(ones, bags)

    return add
