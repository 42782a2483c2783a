"""Small parts that several networks use."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_WORTH_CONVERTING = 2**22  # multiplications


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """As `F.linear`. Generating goes through oneDNN: on AMD, MKL takes twice as long."""
    is_large = inputs.numel() * len(weight) >= _WORTH_CONVERTING
    if _HAS_AVX512 and inputs.is_cpu and is_large and torch.is_inference_mode_enabled():
        return F.linear(inputs.to_mkldnn(), weight.contiguous(), bias).to_dense()
    return F.linear(inputs, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def prenet(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout),
        Linear(width, width), nn.ReLU(), nn.Dropout(dropout),
    )  # fmt: skip


def precisely(layer: Any, inputs: Tensor) -> Tensor:
    """In float32 under mixed precision too: a pose in bfloat16's three digits would tremble."""
    with torch.autocast(inputs.device.type, enabled=False):
        return layer(inputs.float())


@lru_cache(16)
@torch.inference_mode(False)  # what is cached must serve training too
def turns(n_places: int, head_width: int, device: torch.device) -> Tensor:
    """Rotary positions [places, head width / 2], as complex numbers."""
    rates = 300 ** -torch.linspace(0, 1, head_width // 2, dtype=torch.float64)
    angles = torch.arange(n_places)[:, None] * rates
    return torch.polar(torch.ones_like(angles), angles).to(device, torch.complex64)


def rotated(heads: Tensor, by: Tensor) -> Tensor:
    """`heads` [..., places, width], so that their products depend on distance and not on place."""
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * by).flatten(-2).to(heads.dtype)
