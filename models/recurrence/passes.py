"""The two ways through a dancer, as functions that autograd can call."""

from typing import Any

import torch
from torch import Tensor, nn

from syncdance.models.layers import linear, precisely
from syncdance.models.recurrence.choice import ring_for
from syncdance.models.recurrence.ring import Ring
from syncdance.models.recurrence.tapes import DenseTape, GruTape, weight_gradient


def forced(gru: nn.GRU, inputs: Tensor) -> Tensor:
    """The states [batch, frames, width] of `gru` on `inputs` [batch, frames, features]."""
    if inputs.is_cuda:
        return precisely(gru, inputs)[0]
    into, weight, bias, recurrent_bias = gru.parameters()
    projected = linear(inputs.transpose(0, 1), into, bias).float()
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
    first, first_bias, second, second_bias = prenet.parameters()
    into_encoder, encoder_weight, encoder_bias, encoder_recurrent_bias = encoder.parameters()
    into_decoder, decoder_weight, decoder_bias, decoder_recurrent_bias = decoder.parameters()
    from_encoder, from_context = into_decoder.tensor_split([encoder.hidden_size], 1)
    heard = linear(context.transpose(0, 1), from_context, decoder_bias).float()
    is_free = ~is_forced.T[..., None].contiguous()
    is_free[0] = False
    # The head and the prenet's first layer are both linear, so the loop takes them as one.
    with torch.autocast(previous.device.type, enabled=False):
        primed = linear(head.bias.where(is_free, previous.transpose(0, 1)), first, first_bias)
        closing = first @ head.weight
    return _SelfFed.apply(
        ring_for(encoder), is_free.float(), prenet[-1](primed.new_ones(2, *primed.shape)),
        primed, closing,
        second_bias.expand_as(primed), second,
        encoder_bias.expand_as(heard), into_encoder, encoder_weight, encoder_recurrent_bias,
        heard, from_encoder, decoder_weight, decoder_recurrent_bias,
    ).transpose(0, 1)  # fmt: skip


def _as_in_forward(context: Any, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, context.is_mixed)


class _Forced(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, projected: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.is_mixed = torch.is_autocast_enabled(projected.device.type)
        context.tape = tape = GruTape(projected, weight, bias)
        for _ in range(len(projected)):
            tape.step()
        return tape.states[1:].clone()

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, ...]:
        tape = vars(context).pop("tape")
        tape.rewind(gradients)
        for _ in range(len(gradients)):
            tape.step_back()
        with _as_in_forward(context, gradients.device):
            return tape.gates, *tape.recurrent_gradients()


class _SelfFed(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, kind: type[Ring], free: Tensor, kept: Tensor, *layers: Tensor
    ) -> Tensor:
        """Each of the four `layers` is its offsets [frames, batch, width] and its weight, and for
        a GRU its recurrent weight and bias too."""
        primed, first, offsets, second = layers[:4]
        (encoding, into_encoder, *encoder), (heard, into_decoder, *decoder) = (
            layers[4:8],
            layers[8:],
        )
        context.is_mixed = torch.is_autocast_enabled(free.device.type)
        context.ring = ring = kind(
            free,
            DenseTape(primed, first, kept[0]),
            DenseTape(offsets, second, kept[1]),
            into_encoder,
            GruTape(encoding, *encoder),
            into_decoder,
            GruTape(heard, *decoder),
        )
        ring.run()
        return ring.decoder.states[1:].clone()

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        ring: Ring = vars(context).pop("ring")
        ring.rewind(gradients)
        ring.run_back()
        first, second, encoder, decoder = ring.first, ring.second, ring.encoder, ring.decoder
        with _as_in_forward(context, gradients.device):
            return (
                None, None, None,
                first.gradients, weight_gradient(first.gradients * ring.free, decoder.states[:-1]),
                second.gradients, weight_gradient(second.gradients, first.outputs),
                encoder.gates, weight_gradient(encoder.gates, second.outputs),
                *encoder.recurrent_gradients(),
                decoder.gates, weight_gradient(decoder.gates, encoder.states[1:]),
                *decoder.recurrent_gradients(),
            )  # fmt: skip
