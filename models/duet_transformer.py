"""Kim and Lee's ablation: a transformer decoder for each dancer (section V-D-2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from syncdance.models.duet import PAPER, PAPER_RECIPE, Duet, DuetConfig, postnet
from syncdance.models.generator import Recipe
from syncdance.models.layers import precisely, prenet, rotated, turns
from syncdance.models.posture import POSE_SIZE


@dataclass(frozen=True)
class TransformerConfig(DuetConfig):
    hidden: int = 64
    layers: int = 2
    heads: int = 2
    feed_forward: int = 128
    context: int = 60  # frames that a frame looks back, so that a song's cost is linear


_PAPER = replace(
    TransformerConfig(**vars(PAPER)), layers=6, heads=8, feed_forward=512, context=1800
)


class DuetTransformer(Duet):
    presets: ClassVar = {
        "default": (TransformerConfig(), Recipe(1500, 12, 120, 3e-3)),
        "paper": (_PAPER, PAPER_RECIPE),
    }

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        self.lead = _Decoder(config, self.music_encoder.width, self.music_encoder.width)
        self.partner = _Decoder(config, self.music_encoder.width, config.hidden)


@dataclass(frozen=True)
class _Span:
    """Frames that are decoded at once, and the frames that they see."""

    frames: slice
    seen: slice
    turns: Tensor  # [frames, head width / 2]
    mask: Tensor | None  # [frames, seen]

    @classmethod
    def of(cls, start: int, stop: int, context: int, all_turns: Tensor) -> "_Span":
        first, mask = max(0, start - context), None
        if stop - start > 1:
            places = torch.arange(first, stop, device=all_turns.device)
            ago = places[start - first :, None] - places
            mask = (ago >= 0) & (ago <= context)
        return cls(slice(start, stop), slice(first, stop), all_turns[start:stop], mask)


class _Attention(nn.Module):
    def __init__(self, config: TransformerConfig, source: int) -> None:
        super().__init__()
        self.heads = config.heads
        self.query = nn.Linear(config.hidden, config.hidden)
        self.key_value = nn.Linear(source, 2 * config.hidden)
        self.out = nn.Linear(config.hidden, config.hidden)
        self.dropout, self.norm = nn.Dropout(config.dropout), nn.LayerNorm(config.hidden)

    def remember(self, source: Tensor, by: Tensor) -> Tensor:
        """Keys and values [2, batch, heads, frames, head width]."""
        key, value = (
            self.key_value(source).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        return torch.stack([rotated(key, by), value])

    def forward(self, states: Tensor, memory: Tensor, span: _Span) -> Tensor:
        query = self.query(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        key, value = memory[..., span.seen, :]
        mixed = F.scaled_dot_product_attention(rotated(query, span.turns), key, value, span.mask)
        return self.norm(states + self.dropout(self.out(mixed.transpose(1, 2).flatten(2))))


class _Layer(nn.Module):
    def __init__(self, config: TransformerConfig, source: int) -> None:
        super().__init__()
        self.own, self.other = _Attention(config, config.hidden), _Attention(config, source)
        self.feed_forward = nn.Sequential(
            nn.Linear(config.hidden, config.feed_forward),
            nn.ReLU(),
            nn.Linear(config.feed_forward, config.hidden),
            nn.Dropout(config.dropout),
        )
        self.norm = nn.LayerNorm(config.hidden)

    def forward(
        self, states: Tensor, cache: Tensor | None, source: Tensor, span: _Span
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the normalised output of the attention to `source`."""
        own = self.own.remember(states, span.turns)
        if cache is not None:
            cache[..., span.frames, :], own = own, cache
        attended = self.other(self.own(states, own, span), source, span)
        return self.norm(attended + self.feed_forward(attended)), attended


class _Decoder(nn.Module):
    """The lead's attends to the music, and each layer of the partner's to that of the lead's."""

    def __init__(self, config: TransformerConfig, music: int, source: int) -> None:
        super().__init__()
        self.config = config
        self.prenet = prenet(POSE_SIZE, config.prenet, config.dropout)
        # Ours: the frame's own music goes in with the pose, so that the beat need not be found.
        self.embedding = nn.Linear(config.prenet + music * config.lively, config.hidden)
        self.layers: Sequence[_Layer] = nn.ModuleList(  # type: ignore[assignment]
            _Layer(config, source) for _ in range(config.layers)
        )
        self.head = nn.Linear(config.hidden, POSE_SIZE)
        self.postnet = postnet(config)

    def forward(
        self, previous: Tensor, forced: Tensor, heard: Tensor, lead: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Poses [batch, frames, 30], and the attended states [layers, batch, frames, width]."""
        n_frames, config = previous.shape[1], self.config
        by = turns(n_frames, config.hidden // config.heads, previous.device)
        sources = [
            layer.other.remember(heard if lead is None else lead[index], by)
            for index, layer in enumerate(self.layers)
        ]
        if not torch.is_grad_enabled():
            return self._in_order(previous, forced, heard, sources, by)
        if not forced[:, 1:].all():
            # What it would be fed is found without gradients; then all frames learn at once.
            with torch.no_grad():
                made = self._in_order(previous, forced, heard, sources, by)[0]
            torch.clear_autocast_cache()  # weights that were cast just now would take no gradients
            own = torch.cat([previous[:, :1], made[:, :-1]], 1)
            previous = previous.where(forced[..., None], own)
        whole = _Span.of(0, n_frames, config.context, by)
        return self._decode(previous, heard, [None] * config.layers, sources, whole)

    # Not cuDNN's attention, which plans anew for each length of the cache.
    @sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
    def _in_order(
        self, previous: Tensor, forced: Tensor, heard: Tensor, sources: list[Tensor], by: Tensor
    ) -> tuple[Tensor, Tensor]:
        """With cached keys and values. Frames that need no output of their own go together."""
        caches = [torch.empty_like(source) for source in sources]
        waits = ~forced.all(0)
        waits[:: self.config.context] = True
        starts = waits.nonzero()[:, 0].tolist()
        poses, states = [previous[:, :1]], []
        for start, stop in zip(starts, [*starts[1:], len(waits)], strict=True):
            fed = previous[:, start:stop].where(forced[:, start:stop, None], poses[-1][:, -1:])
            span = _Span.of(start, stop, self.config.context, by)
            made, attended = self._decode(fed, heard, caches, sources, span)
            poses.append(made)
            states.append(attended)
        return torch.cat(poses[1:], 1), torch.cat(states, 2)

    def _decode(
        self,
        fed: Tensor,
        heard: Tensor,
        caches: Sequence[Tensor | None],
        sources: list[Tensor],
        span: _Span,
    ) -> tuple[Tensor, Tensor]:
        inputs = self.prenet(fed)
        if self.config.lively:
            inputs = torch.cat([inputs, heard[:, span.frames]], -1)
        states, attended = self.embedding(inputs), []
        for layer, cache, source in zip(self.layers, caches, sources, strict=True):
            states, normalised = layer(states, cache, source, span)
            attended.append(normalised)
        return precisely(self.head, states), torch.stack(attended)
