"""All that a training needs to go on exactly where it stopped, as one safetensors file."""

from dataclasses import astuple, dataclass, field
from math import isnan, nan
from typing import Self

import safetensors.torch
import torch
from torch import Tensor

Weights = dict[str, Tensor]
_PARTS = ("weights", "optimiser", "best")


@dataclass(frozen=True)
class Step:
    step: int
    seconds: float
    progress: float  # share of the budget that is spent
    loss: float
    validation_loss: float = nan
    validation_fid: float = nan


@dataclass(frozen=True)
class Checkpoint:
    """Chance is seeded anew at each step, so it has no state here."""

    steps: list[Step] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    optimiser: Weights = field(default_factory=dict)
    best: Weights = field(default_factory=dict)  # the weights at `best_step(steps)`

    def to_bytes(self) -> bytes:
        tensors = {
            f"{part}/{name}": tensor
            for part in _PARTS
            for name, tensor in getattr(self, part).items()
        }
        tensors["steps"] = torch.tensor(list(map(astuple, self.steps)), dtype=torch.float64)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        tensors = safetensors.torch.load(content)
        checkpoint = cls([Step(int(step), *rest) for step, *rest in tensors.pop("steps").tolist()])
        for key, tensor in tensors.items():
            part, name = key.split("/")
            getattr(checkpoint, part)[name] = tensor
        return checkpoint


def best_step(steps: list[Step]) -> Step | None:
    checked = [step for step in steps if not isnan(step.validation_fid)]
    return min(checked, key=lambda step: step.validation_fid, default=None)


def copied(weights: Weights) -> Weights:
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in weights.items()}
