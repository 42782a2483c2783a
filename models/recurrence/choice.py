"""Whether a dancer runs as a loop in torch or as one kernel."""

import functools
import warnings
from importlib.util import find_spec

import torch
from torch import Tensor, nn

from syncdance.models.recurrence.ring import Ring
from syncdance.models.recurrence.tapes import DenseTape, GruTape

_TRIAL_FRAMES, _TRIAL_ROWS = 3, 4
_TOLERANCE = 0.05  # of a norm; rounding gives about a tenth of it


def ring_for(encoder: nn.GRU) -> type[Ring]:
    device = next(encoder.parameters()).device
    # The kernel multiplies in 16 bits, so training in full precision does without it.
    may_round = torch.is_autocast_enabled(device.type) or not torch.is_grad_enabled()
    if device.type == "cuda" and may_round and find_spec("triton"):
        return _on_gpu(encoder.input_size, encoder.hidden_size, device)
    return Ring


@functools.cache
def _on_gpu(prenet: int, hidden: int, device: torch.device) -> type[Ring]:
    from syncdance.models.recurrence.fused import FusedRing

    fits = FusedRing.fits(prenet, hidden, device)
    return tried(FusedRing, prenet, hidden, device) if fits else Ring


def tried(fast: type[Ring], prenet: int, hidden: int, device: torch.device) -> type[Ring]:
    """`fast` if it gives the loop's results here, or else the loop.

    The kernel is compiled for each GPU and version of Triton, which also needs a C compiler.
    """
    expected = _trial(Ring, prenet, hidden, device)
    try:
        pairs = zip(_trial(fast, prenet, hidden, device), expected, strict=True)
        if all((found - true).norm() < _TOLERANCE * true.norm() for found, true in pairs):
            return fast
        cause = "its results differ"
    except Exception as error:  # Triton's failures have no common class
        cause = repr(error)
    warnings.warn(f"duet-gru runs without its GPU kernel, and slower: {cause}", stacklevel=1)
    return Ring


def _trial(kind: type[Ring], prenet: int, hidden: int, device: torch.device) -> list[Tensor]:
    random = torch.Generator().manual_seed(0)

    def frames(width: int) -> Tensor:
        return torch.randn(_TRIAL_FRAMES, _TRIAL_ROWS, width, generator=random).to(device)

    def weight(outputs: int, inputs: int) -> Tensor:
        return torch.randn(outputs, inputs, generator=random).to(device) / inputs**0.5

    def dense(inputs: int) -> DenseTape:
        # Off or on by a margin, so that rounding cannot tip a ReLU.
        return DenseTape(5 * frames(prenet).sign(), weight(prenet, inputs) / 4, frames(prenet) / 2)

    def gru() -> GruTape:
        return GruTape(frames(3 * hidden), weight(3 * hidden, hidden), frames(3 * hidden)[0, 0])

    ring = kind(
        (frames(1) > 0).float(), dense(hidden), dense(prenet),
        weight(3 * hidden, prenet), gru(), weight(3 * hidden, hidden), gru(),
    )  # fmt: skip
    ring.run()
    ring.rewind(frames(hidden))
    with torch.autocast(device.type, enabled=False):
        ring.run_back()
    return [ring.first.outputs, ring.decoder.states, ring.first.gradients, ring.encoder.recurrent]
