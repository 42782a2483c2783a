"""The processes that torchrun started, or this one alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from syncdance.models.batches import Rows
from syncdance.models.registry import choose_device

_PATIENCE = timedelta(days=7)  # the first process may be waiting for its turn on the GPUs


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    device: torch.device

    def share(self, model: nn.Module) -> nn.Module:
        return DistributedDataParallel(model) if self.size > 1 else model

    def run(self, shared: nn.Module, lesson: Rows) -> Tensor:
        """The outputs for all rows of `lesson`, with gradients through this process's share.

        Every process then takes the loss of the whole batch, as one alone would.
        """
        if self.size == 1:
            return shared(lesson)
        start, stop = (len(lesson) * rank // self.size for rank in (self.rank, self.rank + 1))
        own = shared(lesson[start:stop])
        own.register_hook(lambda gradient: gradient * self.size)  # they are averaged, not summed
        everyone = own.new_zeros(len(lesson), *own.shape[1:])
        everyone[start:stop] = own.detach()
        distributed.all_reduce(everyone)
        return everyone.slice_scatter(own, 0, start, stop)

    def as_the_first_has_it(self, value: float) -> float:
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(tensor, 0)
        return tensor.item()


@contextmanager
def joined(device_name: str | None) -> Iterator[Team]:
    device = choose_device(device_name)
    if not distributed.is_torchelastic_launched():
        yield Team(0, 1, device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
