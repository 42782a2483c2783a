"""`Ring.run` in Triton, on the same tapes."""

from typing import NamedTuple

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from syncdance.models.recurrence.mail import (
    SPAN,
    UNITS,
    listening,
    receive,
    send,
    share,
    weights_at,
)


class Dense(NamedTuple):
    outputs: tensor
    kept: tensor
    weight: tensor
    mail: tensor


class Gru(NamedTuple):
    gates: tensor
    recurrent: tensor
    states: tensor
    bias: tensor
    into: tensor
    weight: tensor
    mail: tensor  # like `states`, it begins with the state before the first frame


@triton.jit(do_not_specialize=SPAN)
def run(
    row: tensor, batch: tensor, start: tensor, stop: tensor, free: tensor,
    first: Dense, second: Dense, encoder: Gru, decoder: Gru, PRENET: constexpr, HIDDEN: constexpr,
) -> None:  # fmt: skip
    unit, span = tl.program_id(0) * UNITS, (row, batch, start, stop)
    if unit < PRENET:
        _dense(span, unit, first, decoder.mail, free, PRENET, HIDDEN)
    elif unit < 2 * PRENET:
        _dense(span, unit - PRENET, second, first.mail, None, PRENET, PRENET)
    elif unit < 2 * PRENET + HIDDEN:
        _gru(span, unit - 2 * PRENET, encoder, second.mail, HIDDEN, PRENET)
    else:
        encoded = encoder.mail + batch * HIDDEN
        _gru(span, unit - 2 * PRENET - HIDDEN, decoder, encoded, HIDDEN, HIDDEN)


@triton.jit
def _dense(
    span: tl.tuple, unit: tensor, layer: Dense, source: tensor, free: tensor,
    WIDTH: constexpr, N_INPUTS: constexpr,
) -> None:  # fmt: skip
    units, rows, is_row, batch, start, stop = share(span, unit)
    weight = weights_at(layer.weight + units * N_INPUTS, N_INPUTS, 1)
    for frame in range(start, stop):
        lines = frame * batch + rows
        cells, mask = lines[:, None] * WIDTH + units, is_row[:, None]
        offsets, kept = tl.load(layer.outputs + cells, mask), tl.load(layer.kept + cells, mask)
        inputs = receive(source + lines * N_INPUTS, listening(free, lines, is_row), N_INPUTS)
        outputs = offsets + tl.sum(tl.dot(inputs, weight), 0)
        outputs = tl.maximum(outputs, 0, tl.PropagateNan.ALL) * kept
        send(layer.mail + cells, outputs, mask)
        tl.store(layer.outputs + cells, outputs, mask)


@triton.jit
def _gru(
    span: tl.tuple, unit: tensor, layer: Gru, source: tensor, WIDTH: constexpr, N_INPUTS: constexpr
) -> None:
    units, rows, is_row, batch, start, stop = share(span, unit)
    mask = is_row[:, None]
    into = _of_gates(layer.into, units, WIDTH, N_INPUTS)
    weight = _of_gates(layer.weight, units, WIDTH, WIDTH)
    bias = layer.bias + units
    reset_bias, update_bias = tl.load(bias), tl.load(bias + WIDTH)
    new_bias = tl.load(bias + 2 * WIDTH)
    state = tl.load(layer.states + (start * batch + rows)[:, None] * WIDTH + units, mask)
    for frame in range(start, stop):
        lines = frame * batch + rows
        cells = lines[:, None] * 3 * WIDTH + units
        reset = tl.load(layer.gates + cells, mask)
        update = tl.load(layer.gates + cells + WIDTH, mask)
        new = tl.load(layer.gates + cells + 2 * WIDTH, mask)

        # The layer's own state comes first, so its products are done while the inputs are made.
        before = receive(layer.mail + lines * WIDTH, is_row, WIDTH)
        to_reset, to_update = tl.dot(before, weight[0]), tl.dot(before, weight[1])
        to_new = tl.sum(tl.dot(before, weight[2]), 0) + new_bias
        inputs = receive(source + lines * N_INPUTS, is_row, N_INPUTS)
        reset = tl.sigmoid(reset + reset_bias + tl.sum(tl.dot(inputs, into[0], to_reset), 0))
        update = tl.sigmoid(update + update_bias + tl.sum(tl.dot(inputs, into[1], to_update), 0))
        new += tl.sum(tl.dot(inputs, into[2]), 0) + reset * to_new
        new = 2 * tl.sigmoid(2 * new) - 1  # tanh
        state = new + update * (state - new)

        own = (lines + batch)[:, None] * WIDTH + units
        send(layer.mail + own, state, mask)
        tl.store(layer.states + own, state, mask)
        tl.store(layer.gates + cells, reset, mask)
        tl.store(layer.gates + cells + WIDTH, update, mask)
        tl.store(layer.gates + cells + 2 * WIDTH, new, mask)
        tl.store(layer.recurrent + cells + 2 * WIDTH, to_new, mask)


@triton.jit
def _of_gates(weight: tensor, units: tensor, WIDTH: constexpr, N_INPUTS: constexpr) -> tl.tuple:
    return (
        weights_at(weight + units * N_INPUTS, N_INPUTS, 1),
        weights_at(weight + (WIDTH + units) * N_INPUTS, N_INPUTS, 1),
        weights_at(weight + (2 * WIDTH + units) * N_INPUTS, N_INPUTS, 1),
    )
