"""`Ring.run_back` in Triton, on the same tapes.

A layer hears from the next one: `source` is that layer's mailbox, and `onward` the weight into it.
A GRU's gradients come in `N_PARTS` = 3 parts, since a tile's width must be a power of two.
"""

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
    gradients: tensor
    weight: tensor
    mail: tensor


class Gru(NamedTuple):
    gates: tensor
    recurrent: tensor
    gradients: tensor
    kept: tensor
    carried: tensor  # [batch, width]: what one launch hands to the next
    into: tensor
    weight: tensor
    mail: tensor  # of `gates`
    own_mail: tensor  # of `recurrent`


@triton.jit(do_not_specialize=SPAN)
def run(
    row: tensor, batch: tensor, start: tensor, stop: tensor, free: tensor,
    first: Dense, second: Dense, encoder: Gru, decoder: Gru, PRENET: constexpr, HIDDEN: constexpr,
) -> None:  # fmt: skip
    unit, span = tl.program_id(0) * UNITS, (row, batch, start, stop)
    if unit < HIDDEN:
        fed = first.mail + batch * PRENET  # the next frame's
        _gru(span, unit, decoder, fed, first.weight, free + batch, HIDDEN, PRENET, 1)
    elif unit < 2 * HIDDEN:
        _gru(span, unit - HIDDEN, encoder, decoder.mail, decoder.into, None, HIDDEN, HIDDEN, 3)
    elif unit < 2 * HIDDEN + PRENET:
        _dense(span, unit - 2 * HIDDEN, second, encoder.mail, encoder.into, PRENET, HIDDEN, 3)
    else:
        unit -= 2 * HIDDEN + PRENET
        _dense(span, unit, first, second.mail, second.weight, PRENET, PRENET, 1)


@triton.jit
def _dense(
    span: tl.tuple, unit: tensor, layer: Dense, source: tensor, onward: tensor,
    WIDTH: constexpr, PART: constexpr, N_PARTS: constexpr,
) -> None:  # fmt: skip
    units, rows, is_row, batch, start, stop = share(span, unit)
    weights = _columns(onward + units, WIDTH, PART, N_PARTS)
    for back in range(stop - start):
        lines = (stop - 1 - back) * batch + rows
        cells, mask = lines[:, None] * WIDTH + units, is_row[:, None]
        gradient = tl.load(layer.gradients + cells, mask)
        gradient *= tl.sum(_heard(source, lines, is_row, weights, PART, N_PARTS), 0)
        send(layer.mail + cells, gradient, mask)
        tl.store(layer.gradients + cells, gradient, mask)


@triton.jit
def _gru(
    span: tl.tuple, unit: tensor, layer: Gru, source: tensor, onward: tensor, free: tensor,
    WIDTH: constexpr, PART: constexpr, N_PARTS: constexpr,
) -> None:  # fmt: skip
    units, rows, is_row, batch, start, stop = share(span, unit)
    mask = is_row[:, None]
    weights = _columns(onward + units, WIDTH, PART, N_PARTS)
    own_weights = _columns(layer.weight + units, WIDTH, WIDTH, 3)
    carried = tl.load(layer.carried + rows[:, None] * WIDTH + units, mask)
    for back in range(stop - start):
        lines = (stop - 1 - back) * batch + rows
        own, cells = lines[:, None] * WIDTH + units, lines[:, None] * 3 * WIDTH + units
        gradient = tl.load(layer.gradients + batch * WIDTH + own, mask)
        kept = tl.load(layer.kept + own, mask)
        reset = tl.load(layer.gates + cells, mask)
        update = tl.load(layer.gates + cells + WIDTH, mask)
        new = tl.load(layer.gates + cells + 2 * WIDTH, mask)
        to_new = tl.load(layer.recurrent + cells + 2 * WIDTH, mask)

        later = _heard(layer.own_mail, lines + batch, is_row, own_weights, WIDTH, 3)
        later += _heard(source, lines, listening(free, lines, is_row), weights, PART, N_PARTS)
        gradient += carried + tl.sum(later, 0)
        carried = gradient * kept

        reset, update = reset * gradient, update * gradient
        _hand_on(layer.mail, layer.gates, cells, mask, (reset, update, new * gradient), WIDTH)
        recurrent = reset, update, to_new * gradient
        _hand_on(layer.own_mail, layer.recurrent, cells, mask, recurrent, WIDTH)
    tl.store(layer.carried + rows[:, None] * WIDTH + units, carried, mask)


@triton.jit
def _columns(starts: tensor, WIDTH: constexpr, PART: constexpr, N_PARTS: constexpr) -> tl.tuple:
    parts = (weights_at(starts, PART, WIDTH),)
    for part in tl.static_range(1, N_PARTS):
        parts += (weights_at(starts + part * PART * WIDTH, PART, WIDTH),)  # type: ignore[assignment]
    return parts


@triton.jit
def _heard(
    mailbox: tensor, lines: tensor, is_wanted: tensor, weights: tl.tuple,
    PART: constexpr, N_PARTS: constexpr,
) -> tensor:  # fmt: skip
    """Each warp's share [warps, rows, units] of the gradient that `mailbox` holds for them."""
    starts = mailbox + lines * (N_PARTS * PART)
    total = tl.dot(receive(starts, is_wanted, PART), weights[0])
    for part in tl.static_range(1, N_PARTS):
        total = tl.dot(receive(starts + part * PART, is_wanted, PART), weights[part], total)
    return total


@triton.jit
def _hand_on(
    mailbox: tensor, tape: tensor, cells: tensor, mask: tensor, gates: tl.tuple, WIDTH: constexpr
) -> None:
    for gate in tl.static_range(3):
        send(mailbox + cells + gate * WIDTH, gates[gate], mask)
        tl.store(tape + cells + gate * WIDTH, gates[gate], mask)
