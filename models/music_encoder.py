"""Kim and Lee's music feature encoder (section IV-B-1)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from syncdance.models.attention import ChorusWindow
from syncdance.models.batches import MusicBatch
from syncdance.models.layers import Linear, prenet
from syncdance.models.recordings import N_RHYTHM
from syncdance.music_layout import N_FEATURES


@dataclass(frozen=True)
class EncoderConfig:
    width: int = 64
    layers: int = 2
    heads: int = 2
    head_width: int = 32
    feed_forward: int = 128
    window: int = 100
    chorus_frames: int = 60
    dropout: float = 0.0
    rhythm: bool = True  # ours: the place in the bar and in the song as an input


class MusicEncoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        n_rhythm = N_RHYTHM if config.rhythm else 0
        self.width = config.width + n_rhythm
        self.prenet = prenet(N_FEATURES + n_rhythm, config.width, config.dropout)
        self.layers = nn.ModuleList(_Layer(config) for _ in range(config.layers))

    def forward(self, music: MusicBatch) -> Tensor:
        """Normalised `music` to encodings [batch, frames, width]."""
        n_frames = music.features.shape[1] - music.chorus_at.shape[1]
        window = ChorusWindow(
            n_frames, self.config.window // 2, music.chorus_at, music.chorus_valid
        )
        rhythm = music.rhythm if self.config.rhythm else music.rhythm[..., :0]
        sequence = self.prenet(torch.cat([music.features, rhythm], -1))
        for layer in self.layers:
            sequence = layer(sequence, window)
        return torch.cat([window.frames_of(sequence), rhythm[:, :n_frames]], -1)


class _Layer(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.qkv = Linear(config.width, 3 * config.heads * config.head_width)
        self.out = Linear(config.heads * config.head_width, config.width)
        self.feed_forward = nn.Sequential(
            Linear(config.width, config.feed_forward),
            nn.ReLU(),
            Linear(config.feed_forward, config.width),
        )
        self.attention_norm = nn.LayerNorm(config.width)
        self.feed_forward_norm = nn.LayerNorm(config.width)

    def forward(self, sequence: Tensor, window: ChorusWindow) -> Tensor:
        qkv = self.qkv(sequence).unflatten(
            -1, (3, self.heads, -1)
        )  # [batch, time, 3, heads, width]
        mixed = window.attend(*qkv.permute(2, 0, 3, 1, 4)).transpose(1, 2).flatten(2)
        sequence = self.attention_norm(sequence + self.out(mixed))
        return self.feed_forward_norm(sequence + self.feed_forward(sequence))
