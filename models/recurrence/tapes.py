"""A layer's run through time, with time as the first axis of every tensor.

A tape starts as what is added to its layer's product, becomes the activations, is rewound into
their derivatives, and ends as the gradients of what it started as. Each step takes its next frame.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from syncdance.models.recurrence.products import adder

_BLOCK_FRAMES = 16


class DenseTape:
    """A linear layer, ReLU and dropout."""

    def __init__(self, offsets: Tensor, weight: Tensor, kept: Tensor) -> None:
        """`offsets` and dropout's scales `kept` are [frames, batch, width]."""
        self.outputs = offsets.clone(memory_format=torch.contiguous_format)
        self.weight, self.kept = weight, kept
        self._add, self._frames = adder(weight.T, offsets.shape[1]), by_frame(self.outputs, kept)

    def step(self, inputs: Tensor) -> Tensor:
        outputs, kept = next(self._frames)
        return self._add(outputs, inputs).relu_().mul_(kept)

    def rewind(self) -> None:
        self.gradients = (self.outputs > 0) * self.kept
        self._frames = by_frame(self.gradients, backwards=True)

    def step_back(self, gradient: Tensor) -> Tensor:
        """From the gradient of this frame's outputs to that of its inputs."""
        return next(self._frames)[0].mul_(gradient) @ self.weight


class GruTape:
    """torch's GRU, from the point where its inputs have been projected."""

    def __init__(self, projected: Tensor, weight: Tensor, bias: Tensor) -> None:
        """`projected` is [frames, batch, 3 × width]; the others are the recurrent ones."""
        n_frames, batch, _ = projected.shape
        self.weight = weight
        self.gates = projected.clone(memory_format=torch.contiguous_format)
        self.recurrent = bias.repeat(n_frames, batch, 1)
        self.states = projected.new_zeros(1 + n_frames, batch, weight.shape[1])
        self._add, both = adder(weight.T, batch), 2 * weight.shape[1]
        self._frames = by_frame(
            self.states[:-1], self.states[1:], self.recurrent, *self.recurrent.split(both, -1),
            self.gates[..., :both], *self.gates.chunk(3, -1),
        )  # fmt: skip

    def step(self) -> Tensor:
        before, state, recurrent, to_both, to_new, both, reset, update, new = next(self._frames)
        self._add(recurrent, before)
        both.add_(to_both).sigmoid_()
        return torch.lerp(new.addcmul_(reset, to_new).tanh_(), before, update, out=state)

    def rewind(self, state_gradients: Tensor) -> None:
        reset, update, new = self.gates.chunk(3, -1)
        at_reset, at_update, at_new = self.recurrent.chunk(3, -1)
        self.kept = update.clone(memory_format=torch.contiguous_format)
        torch.mul(self.states[:-1] - new, update * (1 - update), out=at_update)
        new.square_().neg_().add_(1).mul_(1 - update)
        torch.mul(new * at_new, reset * (1 - reset), out=at_reset)
        torch.mul(new, reset, out=at_new)
        reset.copy_(at_reset)
        update.copy_(at_update)
        self.gradients = torch.zeros_like(self.states)
        self.gradients[1:] = state_gradients
        self._add = adder(self.weight, self.states.shape[1])
        self._frames = by_frame(
            self.gradients[:-1], self.gradients[1:], self.gradients[1:, :, None], self.kept,
            self.gates, self.recurrent,
            *(part.unflatten(-1, (3, -1)) for part in (self.gates, self.recurrent)),
            backwards=True,
        )  # fmt: skip

    def step_back(self) -> Tensor:
        """The gradient of this frame's projected inputs, once its state's is complete."""
        before, own, spread, kept, gates, recurrent, *by_gate = next(self._frames)
        for derivative in by_gate:
            derivative.mul_(spread)
        self._add(before.addcmul_(own, kept), recurrent)
        return gates

    def recurrent_gradients(self) -> tuple[Tensor, Tensor]:
        return weight_gradient(self.recurrent, self.states[:-1]), self.recurrent.sum((0, 1))


def by_frame(*tensors: Tensor, backwards: bool = False) -> Iterator[tuple[Tensor, ...]]:
    """Views of each frame, a few at a time: all at once would set off the garbage collector."""
    order = -1 if backwards else 1
    for start in range(0, len(tensors[0]), _BLOCK_FRAMES)[::order]:
        blocks = (tensor[start : start + _BLOCK_FRAMES].unbind()[::order] for tensor in tensors)
        yield from zip(*blocks, strict=True)


def weight_gradient(gradients: Tensor, inputs: Tensor) -> Tensor:
    """Of a linear layer, over all frames."""
    return (gradients.flatten(0, 1).T @ inputs.flatten(0, 1)).float()
