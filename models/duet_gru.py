"""Kim and Lee's duet model: a GRU encoder and decoder for each dancer (section IV)."""

from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from syncdance.models.duet import PAPER, PAPER_RECIPE, Duet, DuetConfig, postnet
from syncdance.models.generator import Recipe
from syncdance.models.layers import precisely, prenet
from syncdance.models.posture import POSE_SIZE
from syncdance.models.recurrence import passes
from syncdance.models.recurrence.choice import ring_for
from syncdance.models.recurrence.ring import Ring


class DuetGru(Duet):
    presets: ClassVar = {
        "default": (DuetConfig(), Recipe(1500, 12, 120, 5e-3)),
        "paper": (PAPER, replace(PAPER_RECIPE, mixed_on_cpu=True)),
    }

    def __init__(self, config: DuetConfig) -> None:
        super().__init__(config)
        self.lead = _Dancer(config, context=self.music_encoder.width)
        self.partner = _Dancer(config, context=self.music_encoder.width + config.hidden)


class _Dancer(nn.Module):
    """Equations 2 to 7."""

    def __init__(self, config: DuetConfig, context: int) -> None:
        super().__init__()
        self.prenet = prenet(POSE_SIZE, config.prenet, config.dropout)
        self.encoder = nn.GRU(config.prenet, config.hidden, batch_first=True)
        self.decoder = nn.GRU(config.hidden + context, config.hidden, batch_first=True)
        self.head = nn.Linear(config.hidden, POSE_SIZE)
        self.postnet = postnet(config)

    def forward(self, previous: Tensor, forced: Tensor, *context: Tensor) -> tuple[Tensor, Tensor]:
        """Poses [batch, frames, 30] and the decoder's states [batch, frames, hidden]."""
        # As one kernel, the ring is the faster way for forced frames too.
        if ring_for(self.encoder) is Ring and forced[:, 1:].all():
            encoded = passes.forced(self.encoder, self.prenet(previous))
            states = passes.forced(self.decoder, torch.cat([encoded, *context], -1))
        else:
            parts = self.prenet, self.encoder, self.decoder, self.head
            states = passes.self_fed(*parts, previous, forced, torch.cat(context, -1))
        return precisely(self.head, states), states
