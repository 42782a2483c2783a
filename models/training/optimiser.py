"""Adam, with Muon for the matrices of a recipe that asks for it, and the learning-rate schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from syncdance.models.generator import Generator, Recipe

_WARM_UP, _DECAY = 0.03, 0.4  # shares of the budget
_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
_QUINTIC = (3.4445, -4.775, 2.0315)  # Newton-Schulz, as Jordan et al. tuned it for Muon


class Optimiser:
    def __init__(self, model: Generator, recipe: Recipe, mixed: bool) -> None:
        self._recipe = recipe
        matrices = model.hidden_matrices() if recipe.muon else []
        rest = [weight for weight in model.parameters() if all(weight is not m for m in matrices)]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.Adam(rest, betas=recipe.betas, fused=True)
        ]
        if matrices:
            self._parts.append(_Muon(matrices, torch.bfloat16 if mixed else torch.float32))

    def step(self, progress: float) -> None:
        rate = self._recipe.learning_rate
        if self._recipe.anneal:
            rate *= min(1, 0.1 + progress / _WARM_UP, (1 - progress) / _DECAY)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, part in enumerate(self._parts)
            for index, state in part.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = [part.state_dict() for part in self._parts]
        for key, tensor in tensors.items():
            number, index, name = key.split(".")
            states[int(number)]["state"].setdefault(int(index), {})[name] = tensor
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


class _Muon(torch.optim.Optimizer):
    """torch's own always works in bfloat16, which a CPU without it takes seconds to emulate."""

    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
            # Scaled to the size of Adam's steps, so that one learning rate serves both.
            rate = 0.2 * max(weight.shape) ** 0.5 * group["lr"]
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            weight.sub_(_orthogonalised(update.to(self._dtype)), alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
