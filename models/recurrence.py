"""GRUs with their backward pass written out.

Autograd takes each weight's gradient frame by frame, which moves the whole matrix through memory
every time. Here the loop carries only the states; all that concerns weights is one product after
it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class _Tape:
    """One GRU's run, with time as the first axis of every tensor."""

    def __init__(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> None:
        """`inputs` [frames, batch, 3 × width] are the projected inputs, and become the gates."""
        n_frames, batch, width = len(inputs), inputs.shape[1], weight.shape[1]
        self.weight, self._transposed = weight, weight.T.contiguous()
        self.gates, self.recurrent = inputs, bias.repeat(n_frames, batch, 1)
        self.states = inputs.new_zeros(1 + n_frames, batch, width)
        views = (
            self.states[:-1], self.states[1:], self.recurrent,
            *self.recurrent.split(2 * width, -1), inputs[..., : 2 * width], *inputs.chunk(3, -1),
        )  # fmt: skip
        self._frames: list[tuple[Tensor, ...]] = list(zip(*views, strict=True))

    def step(self, frame: int) -> Tensor:
        before, state, recurrent, to_both, to_new, both, reset, update, new = self._frames[frame]
        recurrent.addmm_(before, self._transposed)
        both.add_(to_both).sigmoid_()
        return torch.lerp(new.addcmul_(reset, to_new).tanh_(), before, update, out=state)

    def rewind(self, state_gradients: Tensor) -> None:
        """Turn gates and recurrent parts into their derivatives, for `step_back` to scale."""
        reset, update, new = self.gates.chunk(3, -1)
        at_reset, at_update, at_new = self.recurrent.chunk(3, -1)
        kept = update.clone()
        torch.mul(self.states[:-1] - new, update * (1 - update), out=at_update)
        new.square_().neg_().add_(1).mul_(1 - update)
        torch.mul(new * at_new, reset * (1 - reset), out=at_reset)
        torch.mul(new, reset, out=at_new)
        reset.copy_(at_reset)
        update.copy_(at_update)
        self.gradients = torch.cat([torch.zeros_like(self.states[:1]), state_gradients])
        by_gate = (part.unflatten(-1, (3, -1)) for part in (self.gates, self.recurrent))
        views = (
            self.gradients[:-1], self.gradients[1:], self.gradients[1:, :, None], kept, self.gates,
            self.recurrent, *by_gate,
        )  # fmt: skip
        self._frames = list(zip(*views, strict=True))

    def step_back(self, frame: int) -> Tensor:
        """The gradient of this frame's projected inputs, once its state's is complete."""
        before, own, spread, kept, gates, recurrent, *by_gate = self._frames[frame]
        for derivative in by_gate:
            derivative.mul_(spread)
        before.addcmul_(own, kept).addmm_(recurrent, self.weight)
        return gates

    def weight_gradients(self) -> tuple[Tensor, Tensor]:
        return _linear_gradients(self.recurrent, self.states[:-1])


def _linear_gradients(gradients: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Of a linear layer's weight and bias, over all frames."""
    return (gradients.flatten(0, 1).T @ inputs.flatten(0, 1)).float(), gradients.sum((0, 1))


def _as_in_forward(context: Any, device: torch.device) -> torch.autocast:
    """Under mixed precision the large products may be coarse. The loop never is."""
    return torch.autocast(device.type, torch.bfloat16, context.is_mixed)


class _Forced(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.is_mixed = torch.is_autocast_enabled(inputs.device.type)
        context.tape = tape = _Tape(inputs.clone(), weight, bias)
        for frame in range(len(inputs)):
            tape.step(frame)
        return tape.states[1:].clone()

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, ...]:
        tape = vars(context).pop("tape")
        tape.rewind(gradients)
        for frame in reversed(range(len(gradients))):
            tape.step_back(frame)
        with _as_in_forward(context, gradients.device):
            return tape.gates, *tape.weight_gradients()


class _SelfFed(torch.autograd.Function):
    """Pose → two prenet layers → encoder → decoder → pose, round and round."""

    @staticmethod
    def forward(
        context: Any, true: Tensor, free: Tensor, kept: Tensor, heard: Tensor, *weights: Tensor
    ) -> Tensor:
        """`true` is 0 where `free` is 1. `kept` [2, frames, batch, prenet] are dropout's scales,
        and `heard` is the music's part of the decoder's projected inputs."""
        first, first_bias, second, second_bias, into_encoder, encoder_bias = weights[:6]
        encoder = _Tape(encoder_bias.repeat(*true.shape[:2], 1), *weights[6:8])
        into_decoder, decoder = weights[8], _Tape(heard.clone(), *weights[9:11])
        head, head_bias = weights[11:]
        fed, context.is_mixed = true.clone(), torch.is_autocast_enabled(true.device.type)
        hidden = torch.stack([first_bias, second_bias])[:, None, None].repeat(1, *true.shape[:2], 1)
        context.kept = fed, free, kept, hidden, encoder, decoder, weights

        first, second, into_encoder, into_decoder, head = (
            weight.T.contiguous() for weight in (first, second, into_encoder, into_decoder, head)
        )
        made = torch.zeros_like(true[0])
        views = zip(fed, free, *hidden, *kept, encoder.gates, decoder.gates, strict=True)
        for frame, (pose, own, one, two, keep_one, keep_two, encoding, decoding) in enumerate(
            views
        ):
            one.addmm_(pose.addcmul_(own, made), first).relu_().mul_(keep_one)
            encoding.addmm_(two.addmm_(one, second).relu_().mul_(keep_two), into_encoder)
            decoding.addmm_(encoder.step(frame), into_decoder)
            torch.addmm(head_bias, decoder.step(frame), head, out=made)
        return decoder.states[1:].clone()

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        fed, free, kept, hidden, encoder, decoder, weights = vars(context).pop("kept")
        first, _, second, _, into_encoder, *_, into_decoder, _, _, head, _ = weights
        decoder.rewind(gradients)
        encoder.rewind(torch.zeros_like(gradients))
        at_hidden, at_made = (hidden > 0) * kept, free.expand_as(fed).clone()
        views = zip(*at_hidden, at_made, encoder.gradients[1:], decoder.gradients[:-1], strict=True)
        for frame, (one, two, made, encoded, decoded_before) in reversed(list(enumerate(views))):
            encoded.addmm_(decoder.step_back(frame), into_decoder)
            one.mul_(two.mul_(encoder.step_back(frame) @ into_encoder) @ second)
            decoded_before.addmm_(made.mul_(one @ first), head)
        with _as_in_forward(context, fed.device):
            return (
                None, None, None, decoder.gates,
                *_linear_gradients(at_hidden[0], fed),
                *_linear_gradients(at_hidden[1], hidden[0]),
                *_linear_gradients(encoder.gates, hidden[1]), *encoder.weight_gradients(),
                _linear_gradients(decoder.gates, encoder.states[1:])[0],
                *decoder.weight_gradients(), *_linear_gradients(at_made, decoder.states[:-1]),
            )  # fmt: skip


def forced(gru: nn.GRU, inputs: Tensor) -> Tensor:
    """The states [batch, frames, width] of `gru` on `inputs` [batch, frames, features]."""
    if inputs.is_cuda:  # cuDNN has the whole loop in one kernel
        return gru(inputs)[0]
    into, weight, bias, recurrent_bias = gru.parameters()
    projected = F.linear(inputs.transpose(0, 1), into, bias).float()
    return _Forced.apply(projected, weight, recurrent_bias).transpose(0, 1)


def self_fed(
    prenet: nn.Sequential,
    encoder: nn.GRU,
    decoder: nn.GRU,
    head: nn.Linear,
    previous: Tensor,
    is_forced: Tensor,
    context: Tensor,
) -> Tensor:
    """The decoder's states [batch, frames, width]. Each frame is fed `previous` [batch, frames, 30]
    where `is_forced` [batch, frames], and at the first; elsewhere the head's last output."""
    into_encoder, encoder_weight, *encoder_biases = encoder.parameters()
    into_decoder, decoder_weight, decoder_bias, decoder_recurrent_bias = decoder.parameters()
    from_encoder, from_context = into_decoder.tensor_split([encoder.hidden_size], 1)
    heard = F.linear(context.transpose(0, 1), from_context, decoder_bias).float()
    free = (~is_forced).T[..., None].float().contiguous()
    free[0] = 0
    kept = prenet[-1](heard.new_ones(2, *heard.shape[:2], encoder.input_size))
    weights = (
        *prenet.parameters(), into_encoder, encoder_biases[0], encoder_weight, encoder_biases[1],
        from_encoder, decoder_weight, decoder_recurrent_bias, *head.parameters(),
    )  # fmt: skip
    true = previous.transpose(0, 1).contiguous() * (1 - free)
    return _SelfFed.apply(true, free, kept, heard, *weights).transpose(0, 1)
