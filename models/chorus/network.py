"""The chorus network of DeepChorus (He et al., 2022): a multi-scale network, then SA-Conv."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from syncdance.clock import FPS

_SCALE = 3  # each branch runs this many times slower than the one before
_MEL_POOLS = (4, 4, 8)
_WINDOW_S, _CONTEXT_S = 360, 63  # whole rows of the slowest branch


@dataclass(frozen=True)
class ChorusConfig:
    hears: Literal["cues", "mel"] = "cues"  # a row of cues a second, or a mel spectrum a frame
    n_inputs: int = 27
    branch_widths: tuple[int, ...] = (24, 24, 24)
    n_exchanges: int = 2
    width: int = 32
    heads: int = 2
    n_blocks: int = 3
    dropout: float = 0.1
    input_dropout: float = 0.15  # of whole cues, so that none is trusted alone
    min_range: float = 0.6  # probabilities that span less are not scaled up to 0..1

    @property
    def rows_per_second(self) -> int:
        return FPS if self.hears == "mel" else 1


PRESETS = {
    "default": ChorusConfig(),
    "paper": ChorusConfig(
        "mel", 128, (64, 128, 256), n_exchanges=3, width=416, heads=8, input_dropout=0, min_range=0
    ),
}


class ChorusNetwork(nn.Module):
    def __init__(self, config: ChorusConfig) -> None:
        super().__init__()
        self.config, first = config, config.branch_widths[0]
        self.stem = _MelStem(first) if config.hears == "mel" else nn.Linear(config.n_inputs, first)
        self.scales = MultiScale(config.branch_widths, config.n_exchanges)
        self.narrow = nn.Linear(sum(config.branch_widths), config.width)
        self.blocks = nn.Sequential(*(SaConv(config) for _ in range(config.n_blocks)))
        self.head = nn.Sequential(nn.LayerNorm(config.width), nn.Linear(config.width, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        """[batch, seconds * rows a second, inputs] to logits [batch, seconds]."""
        kept = F.dropout(torch.ones_like(inputs[:, :1]), self.config.input_dropout, self.training)
        rows = self.scales(self.stem(inputs * kept))
        seconds = self.narrow(_slower(rows, self.config.rows_per_second))
        return self.head(self.blocks(seconds))[..., 0]

    @torch.inference_mode()
    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """One song's [rows, inputs] to [seconds]. A long mix is heard some minutes at a time."""
        rate, device = self.config.rows_per_second, self.narrow.weight.device
        rows, logits = torch.as_tensor(inputs, device=device), []
        for start in range(0, len(rows) // rate, _WINDOW_S):
            first = max(0, start - _CONTEXT_S)
            window = rows[first * rate : (start + _WINDOW_S + _CONTEXT_S) * rate]
            logits.append(self(window[None])[0, start - first :][:_WINDOW_S])
        return torch.cat(logits).sigmoid().cpu().numpy()


class MultiScale(nn.Module):
    """Branches at 1, 1/3 and 1/9 of the rate, each of which hears the others after every layer."""

    def __init__(self, widths: tuple[int, ...], n_exchanges: int) -> None:
        super().__init__()
        self.splits = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.exchanges = nn.Sequential(*(_Exchange(widths) for _ in range(n_exchanges)))

    def forward(self, rows: Tensor) -> Tensor:
        """[batch, rows, first width] to [batch, rows, sum of widths]."""
        branches = [rows]
        for split in self.splits:
            branches.append(split(_slower(branches[-1], _SCALE)))
        branches = self.exchanges(branches)
        return torch.cat([_moved(one, -n, rows.shape[1]) for n, one in enumerate(branches)], -1)


class SaConv(nn.Module):
    """Self-attention across the song, then a convolution along it, each with a residual."""

    def __init__(self, config: ChorusConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.project = nn.Sequential(
            nn.LayerNorm(config.width), nn.Linear(config.width, 3 * config.width)
        )
        self.merge = nn.Sequential(
            nn.Linear(config.width, config.width), nn.Dropout(config.dropout)
        )
        self.convolve = _Convolution(config.width)

    def forward(self, seconds: Tensor) -> Tensor:
        """[batch, seconds, width], in and out."""
        parts = self.project(seconds).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)
        return self.convolve(seconds + self.merge(attended))


class _Exchange(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Convolution(width) for width in widths)
        self.mixes = nn.ModuleList(nn.Linear(sum(widths) - width, width) for width in widths)

    def forward(self, branches: list[Tensor]) -> list[Tensor]:
        """Each is [batch, rows at its rate, its width]."""
        branches = [layer(one) for layer, one in zip(self.layers, branches, strict=True)]
        mixed = []
        for to, (own, mix) in enumerate(zip(branches, self.mixes, strict=True)):
            others = [
                _moved(one, to - n, own.shape[1]) for n, one in enumerate(branches) if n != to
            ]
            mixed.append(own + mix(torch.cat(others, -1)))
        return mixed


class _Convolution(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.along = nn.LayerNorm(width), nn.Conv1d(width, width, 3, padding=1)

    def forward(self, rows: Tensor) -> Tensor:
        """[batch, rows, width], in and out."""
        return rows + F.gelu(self.along(self.norm(rows).mT).mT)


class _MelStem(nn.Module):
    """Convolutions that pool frequency away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        channels = pairwise((1, width // 4, width // 2, width))
        for (n_in, n_out), pool in zip(channels, _MEL_POOLS, strict=True):
            convolution = nn.Conv2d(n_in, n_out, 3, padding=1)
            self.layers.extend([convolution, nn.MaxPool2d((1, pool)), nn.GroupNorm(1, n_out)])
            self.layers.append(nn.GELU())

    def forward(self, mel: Tensor) -> Tensor:
        """[batch, frames, 128] to [batch, frames, width]."""
        return self.layers(mel[:, None])[..., 0].mT


def _slower(rows: Tensor, factor: int) -> Tensor:
    """Means over each `factor` of [batch, rows, width]; the last may cover fewer."""
    return F.avg_pool1d(rows.mT, factor, ceil_mode=True).mT


def _moved(rows: Tensor, n_branches: int, length: int) -> Tensor:
    """[batch, rows, width] as the `length` rows of a branch `n_branches` slower, or faster."""
    if n_branches > 0:
        return _slower(rows, _SCALE**n_branches)
    return rows.repeat_interleave(_SCALE**-n_branches, 1)[:, :length]
