"""Kim and Lee's duet model: a GRU encoder and decoder for each dancer (section IV)."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import torch
from torch import Tensor, nn

from syncdance.models import losses
from syncdance.models.batches import Batch, MusicBatch
from syncdance.models.generator import Generator, Recipe
from syncdance.models.music_encoder import EncoderConfig, MusicEncoder, prenet
from syncdance.models.posture import POSE_SIZE
from syncdance.models.recordings import BEAT_PHASE
from syncdance.models.settings import Preset


@dataclass(frozen=True)
class DuetConfig:
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    prenet: int = 64
    hidden: int = 128
    dropout: float = 0.0
    # Multi-step learning: from this share of the budget on, the partner is fed their own output.
    multi_step_from: float = 0.03
    # Ours: the lead is fed their own output too, in runs that lengthen, and the loss asks for
    # lively, lifelike motion. Without it the loss is the paper's squared error.
    lively: bool = True


_PAPER_ENCODER = EncoderConfig(
    width=256,
    layers=3,
    heads=8,
    head_width=64,
    feed_forward=1024,
    chorus_frames=300,
    dropout=0.1,
    rhythm=False,
    feature_dropout=0,
    feature_noise=0,
)
_PAPER = DuetConfig(
    _PAPER_ENCODER, prenet=256, hidden=512, dropout=0.1, multi_step_from=0.5, lively=False
)
_PRESETS = {
    "default": (DuetConfig(), Recipe(1500, 12, 120, 5e-3, anneal=True, max_gradient_norm=1.0)),
    "paper": (_PAPER, Recipe(20_000, 16, 1800, 1e-4, anneal=False, max_gradient_norm=None)),
}
_PRIMING_FRAMES = 6
_LIVELY_FROM, _LIVELY_RAMP = 0.35, 0.2  # shares of the budget


class DuetGru(Generator):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.config = config
        self.music_encoder = MusicEncoder(config.encoder)
        self.lead = _Dancer(config, context=self.music_encoder.width)
        self.partner = _Dancer(config, context=self.music_encoder.width + config.hidden)

    @classmethod
    def preset(cls, name: Preset) -> tuple[Self, Recipe]:
        config, recipe = _PRESETS[name]
        return cls(config), recipe

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(DuetConfig(**{**settings, "encoder": EncoderConfig(**settings["encoder"])}))

    def settings(self) -> dict[str, Any]:
        return asdict(self.config)

    @property
    def chorus_limit(self) -> int:
        return self.config.encoder.chorus_frames

    def forward(self, music: MusicBatch, previous: Tensor, forced: Tensor) -> tuple[Tensor, Tensor]:
        """Poses [batch, frames, 2, 30] before and after the postnets.

        A dancer is fed `previous` [batch, frames, 2, 30] where `forced` [batch, frames, 2] is true,
        and their own last output elsewhere.
        """
        heard = self.music_encoder(music)
        lead, lead_state = self.lead(previous[:, :, 0], forced[:, :, 0], heard)
        partner, _ = self.partner(
            previous[:, :, 1], forced[:, :, 1], torch.cat([heard, lead_state], -1)
        )
        refined = [self.lead.postnet(lead), self.partner.postnet(partner)]
        return torch.stack([lead, partner], 2), torch.stack(refined, 2)

    def loss(self, batch: Batch, progress: float) -> Tensor:
        true, weights = batch.poses[:, 1:], batch.weights[:, 1:]
        decoded, refined = self(batch.music, batch.poses[:, :-1], self.forcing(true, progress))
        if not self.config.lively:
            return losses.weighted_mean(
                (decoded - true).square() + (refined - true).square(), weights
            )

        # In torsos, where a hand's wide travel counts for more than a hip's wobble.
        decoded, refined, true = map(self.normalisation.restored, (decoded, refined, true))
        moving = torch.minimum(weights[:, 1:], weights[:, :-1])
        fidelity = 5 * losses.weighted_mean(
            (decoded - true).abs() + (refined - true).abs(), weights
        )
        fidelity += 12 * losses.weighted_mean((refined - true).diff(dim=1).abs(), moving)
        # First comes whatever the music does decide: any one lively loop would satisfy the rest.
        share = min(1, (progress - _LIVELY_FROM) / _LIVELY_RAMP)
        if share <= 0:
            return fidelity

        # The first frames coast on the true start, and would hide a dance that then dies down.
        frames = slice(true.shape[1] // 6, true.shape[1])
        late = refined[:, frames], true[:, frames], weights[:, frames]
        return fidelity + share * (
            2 * losses.pace_loss(*late)
            + 3 * losses.pulse_loss(*late, batch.music.rhythm[:, frames, BEAT_PHASE])
            + 10 * losses.likeness_loss(*late)
            + 4 * losses.bone_loss(*late)
        )

    def forcing(self, poses: Tensor, progress: float) -> Tensor:
        """Where [batch, frames, 2] each dancer of `poses` is fed the true pose, not their own."""
        batch, n_frames = poses.shape[:2]
        forced = torch.ones(batch, n_frames, 2, dtype=torch.bool, device=poses.device)
        since = progress - self.config.multi_step_from
        if since < 0:
            return forced
        if not self.config.lively:
            forced[:, 1:, 1] = False
            return forced
        run = round(n_frames ** min(1, 0.3 + 2 * since))
        frame = torch.arange(n_frames, device=poses.device)
        forced &= (frame % (_PRIMING_FRAMES + run) < _PRIMING_FRAMES)[:, None]
        forced[::3, :, 0] = True  # the partner must also learn to follow a real lead
        return forced

    def continue_from(self, music: MusicBatch, poses: Tensor, lead_given: Tensor) -> Tensor:
        forced = torch.stack([lead_given, torch.zeros_like(lead_given)], -1)
        return self(music, poses[:, :-1], forced[:, :-1])[1]


class _Dancer(nn.Module):
    """Equations 2 to 7, and the postnet."""

    def __init__(self, config: DuetConfig, context: int) -> None:
        super().__init__()
        self.prenet = prenet(POSE_SIZE, config.prenet, config.dropout)
        self.encoder = nn.GRU(config.prenet, config.hidden, batch_first=True)
        self.decoder = nn.GRU(config.hidden + context, config.hidden, batch_first=True)
        self.head = nn.Linear(config.hidden, POSE_SIZE)
        self.postnet = nn.Linear(POSE_SIZE, POSE_SIZE)
        nn.init.eye_(self.postnet.weight)
        nn.init.zeros_(self.postnet.bias)

    def forward(self, previous: Tensor, forced: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """Poses [batch, frames, 30] and the decoder's states [batch, frames, hidden].

        The first frame is always fed from `previous`.
        """
        if not forced[:, 1:].all():
            return self.step_by_step(previous, forced, context)
        encoded, _ = self.encoder(self.prenet(previous))
        states, _ = self.decoder(torch.cat([encoded, context], -1))
        return self.head(states), states

    def step_by_step(
        self, previous: Tensor, forced: Tensor, context: Tensor
    ) -> tuple[Tensor, Tensor]:
        (encoder,), (decoder,) = self.encoder.all_weights, self.decoder.all_weights
        encoded = state = context.new_zeros(len(context), self.decoder.hidden_size)
        pose = previous[:, 0]
        poses, states = [], []
        for true, is_forced, heard in zip(
            previous.unbind(1), forced[..., None].unbind(1), context.unbind(1), strict=True
        ):
            encoded = torch.gru_cell(self.prenet(true.where(is_forced, pose)), encoded, *encoder)
            state = torch.gru_cell(torch.cat([encoded, heard], -1), state, *decoder)
            pose = self.head(state)
            poses.append(pose)
            states.append(state)
        return torch.stack(poses, 1), torch.stack(states, 1)
