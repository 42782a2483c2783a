"""The denoiser: a transformer over one dancer's time, which also attends to their lead's."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from syncdance.clock import FPS
from syncdance.models.batches import MusicBatch, Rows
from syncdance.models.flow.smoothing import easings_for, joined, low_pass
from syncdance.models.layers import Linear, precisely, rotated, turns
from syncdance.models.posture import POSE_SIZE
from syncdance.models.recordings import N_RHYTHM
from syncdance.music_layout import N_FEATURES, ONSET

TOKEN_FRAMES = 6
HISTORY = FPS  # frames of the lead before a window: the longest delay of a canon
_KNOTS = TOKEN_FRAMES // 2  # in a token: a pose for every two frames
_N_RELATIONS = HISTORY + 2  # following at each delay from none up, and mirroring
_HEAD_WIDTH, _MUSIC_WIDTH, _N_OCTAVES = 32, 16, 6
_SPARED_BLOCK = 1
_LOOSENESS = 0.5  # how far a partner strays from what they follow, in spreads


@dataclass(frozen=True)
class FlowConfig:
    width: int = 192
    layers: int = 4
    feed_forward: int = 512


@dataclass(frozen=True)
class Cues(Rows):
    """All that a window of one dancer is made from. Poses are normalised."""

    sound: Tensor  # [batch, tokens, 437]
    pulse: Tensor  # [batch, frames, 8]: the rhythm, and the onset strength
    given: Tensor  # [batch, frames, 30]
    known: Tensor  # [batch, frames, 30]: where `given` counts
    lead: Tensor  # [batch, history + frames, 30]
    mirrored_lead: Tensor  # [batch, frames, 30]
    has_lead: Tensor  # [batch]


@dataclass(frozen=True)
class Brief(Rows):
    """`cues`, with all that follows from them alone. With it no step waits for a GPU."""

    cues: Cues
    partners: Tensor  # the rows that have a lead
    of_partners: Cues
    easings: Tensor
    smoother: Tensor  # [frames, frames]


def music_cues(music: MusicBatch) -> tuple[Tensor, Tensor]:
    """`sound` and `pulse` of `Cues`, from normalised `music`."""
    sound = music.features.unflatten(1, (-1, TOKEN_FRAMES)).mean(2)
    return sound, torch.cat([music.rhythm, music.features[..., ONSET, None]], -1)


class Denoiser(nn.Module):
    cutoff_hz: Tensor  # the training set moves no faster, so what does is error, and is taken out

    def __init__(self, config: FlowConfig) -> None:
        super().__init__()
        width, token = config.width, _KNOTS * POSE_SIZE
        self.register_buffer("cutoff_hz", torch.tensor(FPS / 4))
        self.sound = Linear(N_FEATURES, _MUSIC_WIDTH)
        self.embedding = Linear(2 * token + _KNOTS * (N_RHYTHM + 1) + _MUSIC_WIDTH, width)
        self.level = nn.Sequential(Linear(2 * _N_OCTAVES + 1, 64), nn.SiLU())
        self.following = _Following(width)
        self.blocks = nn.ModuleList(_Block(config) for _ in range(config.layers))
        self.head = Linear(width, token)
        self.skip = Linear(width, _KNOTS)
        for layer in (self.head, self.skip):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def brief(self, cues: Cues) -> Brief:
        partners = cues.has_lead.nonzero()[:, 0]
        smoother = cues.given.new_tensor(low_pass(cues.given.shape[1], float(self.cutoff_hz)))
        return Brief(cues, partners, cues[partners], easings_for(cues.known), smoother)

    def forward(self, noisy: Tensor, signal: Tensor, brief: Brief, guidance: float = 0) -> Tensor:
        """The clean poses [batch, frames, 30] in `noisy`, which is the share `signal` [batch] of
        them and the rest noise.

        A network's errors make a dance duller. Without one of its blocks it errs further the same
        way, and `guidance` is how far to step away from that.
        """
        cues, partners = brief.cues, brief.partners
        # Scaled as the best linear guess at the clean poses.
        share = signal[:, None, None]
        spread = (share.square() + (1 - share).square() / 2).sqrt()
        knots = _halved(cues.given.where(cues.known, noisy / spread))
        parts = [knots, _halved(cues.known.float()), _halved(cues.pulse)]
        states = self.embedding(torch.cat([*map(_as_tokens, parts), self.sound(cues.sound)], -1))
        states = states.float()

        # In training it runs for no rows too: processes that share a model need all its gradients.
        if follows := self.training or len(partners):
            fits = self.following.fits(noisy[partners], signal[partners], brief.of_partners)
            seen = self.following.seen(fits, brief.of_partners)
            states = states.index_add(0, partners, seen.float())

        angles = signal[:, None] * torch.arange(_N_OCTAVES, device=signal.device).exp2()
        level = self.level(torch.cat([angles.sin(), angles.cos(), cues.has_lead[:, None]], -1))
        by = turns(states.shape[1], _HEAD_WIDTH, states.device)
        for index, block in enumerate(self.blocks):
            before, states = states, block(states, level, by)
            if guidance and index == _SPARED_BLOCK:
                states, level = torch.cat([before, states]), level.repeat(2, 1)
        states = F.rms_norm(states, states.shape[-1:])
        if len(states) > len(noisy):  # all that follows is linear, so the two can be mixed here
            weaker, whole = states.chunk(2)
            states = weaker.lerp(whole, 1 + guidance)

        made = precisely(self.head, states).view_as(knots)
        made = made + precisely(self.skip, states).flatten(1)[..., None] * knots
        with torch.autocast(states.device.type, enabled=False):
            made = made.repeat_interleave(2, 1)
            if follows:
                followed = self.following(states.index_select(0, partners), fits, brief.of_partners)
                made = made.index_add(0, partners, followed)
            return joined(brief.smoother @ made, cues.given, cues.known, brief.easings)


class _Block(nn.Module):
    def __init__(self, config: FlowConfig) -> None:
        super().__init__()
        width = config.width
        self.modulation = Linear(64, 4 * width)
        self.qkv, self.out = Linear(width, 3 * width), Linear(width, width, bias=False)
        self.widen = Linear(width, config.feed_forward)
        self.narrow = Linear(config.feed_forward, width, bias=False)
        for weight in (self.modulation.weight, self.out.weight, self.narrow.weight):
            nn.init.zeros_(weight)

    def forward(self, states: Tensor, level: Tensor, by: Tensor) -> Tensor:
        scale, shift, second_scale, second_shift = self.modulation(level)[:, None].chunk(4, -1)
        qkv = self.qkv(_modulated(states, scale, shift)).unflatten(-1, (3, -1, _HEAD_WIDTH))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        mixed = _attended(query, key, value, by)
        states = states + self.out(mixed.transpose(1, 2).flatten(2))
        wide = self.widen(_modulated(states, second_scale, second_shift))
        return states + self.narrow(F.silu(wide))


class _Following(nn.Module):
    """Attention from a partner's frames to their lead's last second and mirror image.

    Its values are the poses themselves, so unison, canon and mirror hold for moves never seen.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = Linear(_KNOTS * POSE_SIZE + 3, width)
        self.query_key = Linear(width, 2 * _HEAD_WIDTH)
        self.choice = Linear(width, _N_RELATIONS + 2)

    def fits(self, noisy: Tensor, signal: Tensor, cues: Cues) -> Tensor:
        """How well each relation explains what is there so far [batch, tokens, relations]: its
        log-likelihood under the best one's, softly bounded."""
        share = signal[:, None, None]
        precision = share.square() / ((1 - share).square() + (share * _LOOSENESS).square())
        precision = precision.where(~cues.known, _LOOSENESS**-2)
        guess = cues.given.where(cues.known, noisy / share.clamp(min=1e-3))
        with torch.autocast(noisy.device.type, enabled=False):
            both = (precision * guess) @ cues.lead.mT - precision @ cues.lead.square().mT / 2
        mirror = precision * (guess - cues.mirrored_lead / 2) * cues.mirrored_lead
        fits = torch.cat([both.gather(2, _delays(noisy)), mirror.sum(-1, keepdim=True)], -1)
        fits = fits.unflatten(1, (-1, TOKEN_FRAMES)).sum(2)
        return -(fits.amax(-1, keepdim=True) - fits).div(4).log1p()

    def seen(self, fits: Tensor, cues: Cues) -> Tensor:
        """What the transformer is told of the lead [batch, tokens, width]."""
        in_canon = fits[..., TOKEN_FRAMES:-1].amax(-1)
        summary = torch.stack([fits[..., 0], in_canon, fits[..., -1]], -1)
        return self.embedding(torch.cat([_as_tokens(_halved(cues.lead[:, HISTORY:])), summary], -1))

    def forward(self, states: Tensor, fits: Tensor, cues: Cues) -> Tensor:
        """The part of the poses [batch, frames, 30] that is taken from the lead."""
        # A relation lasts a phrase, so each token weighs the evidence of others.
        by = turns(states.shape[1], _HEAD_WIDTH, states.device)
        query, key = self.query_key(states).chunk(2, -1)
        evidence = _attended(query, key, fits, by)
        prior, trust, gain = self.choice(states).split([_N_RELATIONS, 1, 1], -1)
        shares = (prior + 4 * F.softplus(trust) * evidence).softmax(-1) * (1 + gain / 4)
        shares = F.interpolate(shares.mT, scale_factor=TOKEN_FRAMES, mode="linear").mT
        weights = shares.new_zeros(*shares.shape[:2], cues.lead.shape[1])
        weights = weights.scatter(2, _delays(shares), shares[..., :-1])
        return weights @ cues.lead + shares[..., -1:] * cues.mirrored_lead


def _attended(query: Tensor, key: Tensor, values: Tensor, by: Tensor) -> Tensor:
    """Written out: over so few tokens, the fused kernel's backward pass is a third of a step."""
    return (rotated(query, by / _HEAD_WIDTH**0.5) @ rotated(key, by).mT).softmax(-1) @ values


def _delays(frames: Tensor) -> Tensor:
    """For `frames` [batch, frames, ...], the lead's frame at each delay [batch, frames, delays]."""
    now = HISTORY + torch.arange(frames.shape[1], device=frames.device)
    return (now[:, None] - torch.arange(HISTORY + 1, device=now.device)).expand(len(frames), -1, -1)


def _modulated(states: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return torch.addcmul(shift, F.layer_norm(states.to(scale.dtype), states.shape[-1:]), 1 + scale)


def _halved(frames: Tensor) -> Tensor:
    """[batch, frames, width] to [batch, knots, width]."""
    return (frames[:, ::2] + frames[:, 1::2]) / 2


def _as_tokens(knots: Tensor) -> Tensor:
    return knots.unflatten(1, (-1, _KNOTS)).flatten(2)
