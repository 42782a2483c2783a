"""What Kim and Lee's two duet models share: the music encoder, the postnets and the training."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from syncdance.models import losses
from syncdance.models.batches import Batch, MusicBatch
from syncdance.models.generator import Autoregressive, Feeding, Recipe
from syncdance.models.layers import precisely
from syncdance.models.music_encoder import EncoderConfig, MusicEncoder
from syncdance.models.normalisation import MusicScale, PoseScale, disguised
from syncdance.models.posture import POSE_SIZE

PAPER_RECIPE = Recipe(20_000, 16, 1800, 1e-4, anneal=False, max_gradient_norm=None, rows_on_cpu=1)
_PRIMING_FRAMES = 6
_DISGUISE = {"dropout": 0.2, "noise": 0.5}


@dataclass(frozen=True)
class DuetConfig:
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    prenet: int = 64
    hidden: int = 128
    dropout: float = 0.0
    postnet: bool = True
    chorus_attention: bool = True
    # From this share of the budget on, the partner is fed their own output.
    multi_step: bool = True
    multi_step_from: float = 0.03
    # Ours: the lead is fed their own output too, in runs that lengthen, the music is disguised, and
    # the loss asks for lively, lifelike motion. Without it the loss is the paper's squared error.
    lively: bool = True


PAPER = DuetConfig(
    EncoderConfig(
        width=256,
        layers=3,
        heads=8,
        head_width=64,
        feed_forward=1024,
        chorus_frames=300,
        dropout=0.1,
        rhythm=False,
    ),
    prenet=256,
    hidden=512,
    dropout=0.1,
    multi_step_from=0.5,
    lively=False,
)


class Duet(Autoregressive):
    """`lead` and `partner` each have a `postnet`, and take the previous poses, where those are
    forced, the music, and for the partner the lead's states. They give poses and states."""

    max_dancers = 2
    config: DuetConfig
    lead: nn.Module
    partner: nn.Module

    def __init__(self, config: DuetConfig) -> None:
        super().__init__(config)
        self.pose_scale, self.music_scale = PoseScale(2), MusicScale()
        self.music_encoder = MusicEncoder(config.encoder)

    @property
    def chorus_limit(self) -> int:
        return self.config.encoder.chorus_frames if self.config.chorus_attention else 0

    def fit_more(self, sample: Batch) -> None:
        self.music_scale.fit(sample)

    def heard(self, music: MusicBatch) -> MusicBatch:
        return self.music_scale(music)

    def lesson(self, batch: Batch, progress: float) -> Feeding:
        music = self.heard(batch.music)
        if self.config.lively and self.training:
            music = disguised(music, **_DISGUISE)
        forced = self._forcing(batch.poses[:, 1:], progress)
        return Feeding(music, self.pose_scale(batch.poses), batch.weights, forced)

    def forward(self, lesson: Feeding) -> Tensor:
        """Poses [batch, frames, outputs, 2 dancers, 30]: before the postnet, then after it."""
        heard, previous = self.music_encoder(lesson.music), lesson.poses[:, :-1]
        lead, states = self.lead(previous[:, :, 0], lesson.forced[:, :, 0], heard)
        partner, _ = self.partner(previous[:, :, 1], lesson.forced[:, :, 1], heard, states)
        outputs = [torch.stack([lead, partner], 2)]
        if self.config.postnet:
            refined = [precisely(self.lead.postnet, lead), precisely(self.partner.postnet, partner)]
            outputs.append(torch.stack(refined, 2))
        return torch.stack(outputs, 2)

    def loss(self, made: Tensor, lesson: Feeding, progress: float) -> Tensor:
        if self.config.lively:
            return losses.lively_loss(made, lesson, self.pose_scale, progress)
        return losses.squared_error(made, lesson)

    def _forcing(self, poses: Tensor, progress: float) -> Tensor:
        """Where [batch, frames, 2] each dancer of `poses` is fed the true pose, not their own."""
        batch, n_frames = poses.shape[:2]
        forced = torch.ones(batch, n_frames, 2, dtype=torch.bool, device=poses.device)
        since = progress - self.config.multi_step_from
        if since >= 0 and self.config.lively:
            run = round(n_frames ** min(1, 0.3 + 2 * since))
            frame = torch.arange(n_frames, device=poses.device)
            forced &= (frame % (_PRIMING_FRAMES + run) < _PRIMING_FRAMES)[:, None]
            forced[::3, :, 0] = True  # the partner must also learn to follow a real lead
        elif since >= 0:
            forced[:, 1:, 1] = False
        forced[:, :, 1] |= not self.config.multi_step
        return forced


def postnet(config: DuetConfig) -> nn.Module:
    if not config.postnet:
        return nn.Identity()
    layer = nn.Linear(POSE_SIZE, POSE_SIZE)
    nn.init.eye_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
