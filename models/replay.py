"""Small networks on a GPU, where launching their kernels takes longer than running them."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

from syncdance.models.batches import Rows

Inputs = TypeVar("Inputs", bound=Rows)


class Replayed(Generic[Inputs]):
    """`work`, as one CUDA graph for each shape of its inputs.

    It must take no gradients, never wait for the GPU, and choose its way by those shapes alone.
    """

    def __init__(self, work: Callable[[Inputs], Tensor]) -> None:
        self._work = work
        self._graphs: dict[tuple[torch.Size, ...], Callable[[Inputs], Tensor]] = {}
        self._is_warm = False

    def __call__(self, inputs: Inputs) -> Tensor:
        tensors = inputs.tensors()
        # Libraries set themselves up in the first call, which a graph cannot hold.
        if not (tensors[0].is_cuda and self._is_warm):
            self._is_warm = True
            return self._work(inputs)
        shapes = tuple(tensor.shape for tensor in tensors)
        with torch.cuda.device_of(tensors[0]):
            if shapes not in self._graphs:
                self._graphs[shapes] = self._captured(inputs.map(torch.clone))
            return self._graphs[shapes](inputs)

    def _captured(self, held: Inputs) -> Callable[[Inputs], Tensor]:
        # Dead graphs keep their memory until the cache is emptied, which `torch.cuda.graph` does
        # every time. That costs more than a dance.
        free, total = torch.cuda.mem_get_info()
        if free < total / 2:
            torch.cuda.empty_cache()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(torch.cuda.Stream()):
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                output = self._work(held)
            finally:
                graph.capture_end()

        def replay(inputs: Inputs) -> Tensor:
            for place, tensor in zip(held.tensors(), inputs.tensors(), strict=True):
                place.copy_(tensor)
            graph.replay()
            return output.clone()

        return replay
