"""Small parts that several networks use."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn


def prenet(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout),
        nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout),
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
