"""One network makes a lead from the music, and any partner from both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.body import mean_of_seen
from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.batches import Batch, Rows
from syncdance.models.flow import windows
from syncdance.models.flow.hook import chorus_returns
from syncdance.models.flow.network import (
    HISTORY,
    TOKEN_FRAMES,
    Cues,
    Denoiser,
    FlowConfig,
    music_cues,
)
from syncdance.models.flow.sampling import Sampling
from syncdance.models.flow.smoothing import cutoff_of
from syncdance.models.flow.windows import OVERLAP, WINDOW
from syncdance.models.generator import Generator, Recipe, Take
from syncdance.models.losses import weighted_mean
from syncdance.models.normalisation import MusicScale, PoseScale, disguised, mirror_image
from syncdance.models.recordings import Music, Recording
from syncdance.models.settings import MAX_DANCERS
from syncdance.skeleton import LOWER_BODY, MID_HIP, N_JOINTS, UPPER_BODY

_PARTNER_SHARE = 0.25  # of the rows; following is learnt much faster than dancing
_USUAL_SPACING, _MIN_SPREAD = 2.6, 0.04  # torsos
_ROOT_EMPHASIS = 1.5
_DISGUISE = {"dropout": 0.4, "noise": 1.0}
# Of the logit of the signal's share. Which move it is gets settled under heavy noise.
_SIGNAL_MEAN, _SIGNAL_SPREAD = -1.7, 1.1
_ERROR_FACTORS = (1, 12, 60)  # of position, speed and acceleration
_LIVELINESS = 0.35  # the power of a crop's squared speed that it is weighted by


@dataclass(frozen=True)
class Denoising(Rows):
    cues: Cues
    noisy: Tensor  # [batch, frames, 30]
    signal: Tensor  # [batch]
    clean: Tensor
    weights: Tensor


class Flow(Generator):
    presets: ClassVar = {
        "default": (
            FlowConfig(),
            Recipe(
                7000, 48, HISTORY + WINDOW, 3e-3, betas=(0.9, 0.99), muon=True, mixed_on_cpu=True
            ),
        ),
        "large": (
            FlowConfig(width=512, layers=8, feed_forward=2048),
            Recipe(
                50_000, 256, HISTORY + WINDOW, 1e-3, betas=(0.9, 0.99), muon=True, mixed_on_cpu=True
            ),
        ),
    }
    can_edit = True
    max_dancers = MAX_DANCERS
    spacing: Tensor  # how far the training set's partners stand from their leads
    has_partners: Tensor  # whether it had any

    def __init__(self, config: FlowConfig) -> None:
        super().__init__(config)
        self.pose_scale, self.music_scale = PoseScale(1), MusicScale()
        self.denoiser = Denoiser(config)
        self.register_buffer("spacing", torch.tensor(_USUAL_SPACING))
        self.register_buffer("has_partners", torch.tensor(False))

    def hidden_matrices(self) -> list[nn.Parameter]:
        weights = self.denoiser.blocks.named_parameters()
        return [weight for name, weight in weights if weight.ndim == 2 and "modulation" not in name]

    def check(self, recordings: Sequence[Recording]) -> None:
        longest = max(len(clip) for one in recordings for clip in one.clips)
        require(longest > 2 * HISTORY, "flow needs a training clip of more than 2 seconds")

    def fit(self, recordings: Sequence[Recording], random: np.random.Generator) -> None:
        sample = self.sampler(recordings, crop_frames=FPS).draw(1024, random)
        sample = _as_filmed(sample, sample.is_mirrored)
        self.pose_scale.fit(sample, random)
        self.pose_scale.spread = _spread_of(sample.poses[:, :, 0])
        self.music_scale.fit(sample)
        self.denoiser.cutoff_hz = cutoff_of(sample.poses[:, 1:, 0])
        if duets := [clip for one in recordings for clip in one.clips if clip.is_duet]:
            spacings = [clip.spacing for clip in duets]
            self.spacing.fill_(np.average(spacings, weights=list(map(len, duets))))
            self.has_partners.fill_(True)

    def lesson(self, batch: Batch, progress: float) -> Denoising:
        """Each row is its crop's lead alone or, if `has_lead`, their partner."""
        n_frames = (batch.poses.shape[1] - 1 - HISTORY) // TOKEN_FRAMES * TOKEN_FRAMES
        frames = slice(HISTORY, HISTORY + n_frames)
        is_duet = batch.weights[:, 0, 1, 0] > 0
        has_lead = is_duet & (torch.rand(len(batch), device=self.device) < _PARTNER_SHARE)
        batch = _as_filmed(batch, batch.is_mirrored & ~has_lead)
        batch.poses[:, :, 1, 2 * MID_HIP] -= self.spacing
        poses = self.pose_scale(batch.poses[:, 1:])
        clean, weights = (
            part[:, frames, 1].where(has_lead[:, None, None], part[:, frames, 0])
            for part in (poses, batch.weights[:, 1:])
        )
        weights = weights * _liveliness(clean, weights, has_lead)[:, None, None]
        music = self.music_scale(batch.music.map(lambda part: part[:, frames]))
        if self.training:
            music = disguised(music, **_DISGUISE)
        lead = poses[:, : frames.stop, 0]
        cues = Cues(
            *music_cues(music),
            clean,
            _random_masks(clean),
            lead,
            self.pose_scale.mirrored(lead[:, HISTORY:]),
            has_lead,
        )
        signal = (_SIGNAL_SPREAD * torch.randn_like(clean[:, 0, 0]) + _SIGNAL_MEAN).sigmoid()
        noisy = torch.randn_like(clean).lerp(clean, signal[:, None, None])
        return Denoising(cues, noisy, signal, clean, weights)

    def forward(self, lesson: Denoising) -> Tensor:
        return self.denoiser(lesson.noisy, lesson.signal, self.denoiser.brief(lesson.cues))

    def loss(self, made: Tensor, lesson: Denoising, progress: float) -> Tensor:
        """The flow's velocity error, and the same for the dancer's speed and acceleration."""
        errors = (made - lesson.clean) / (1 - lesson.signal).clamp(min=0.25)[:, None, None]
        terms = (
            factor * weighted_mean(errors.diff(n=order, dim=1).square(), lesson.weights[:, order:])
            for order, factor in enumerate(_ERROR_FACTORS)
        )
        return torch.stack(list(terms)).sum()

    def complete(self, music: Music, known: np.ndarray, take: Take) -> np.ndarray:
        n_frames, n_dancers = known.shape[:2]
        # Each dances about their own spot: where they are known to stand, or next in line.
        spots = mean_of_seen(known[..., MID_HIP, 0])
        spots = np.where(np.isnan(spots), float(self.spacing) * np.arange(n_dancers), spots)
        spots[0] = 0

        padded = posture.blank(windows.padded_length(n_frames), n_dancers)
        padded[:n_frames] = posture.moved(known, -spots)
        poses = self.pose_scale(torch.from_numpy(padded).flatten(-2).to(self.device))
        poses = poses.transpose(0, 1)
        if take.unison is None and not self.has_partners:
            # An edit in full unison could only ever copy the lead.
            take = replace(take, unison=1.0 if np.isnan(known[1:, 1:]).all() else 0.5)
        # Repeating itself would undo whatever it was given to dance with.
        is_free = n_frames == len(music) and np.isnan(known[1:]).all()
        returns = chorus_returns(music) if take.hook and is_free else []
        sampling = Sampling(self.denoiser, self.pose_scale, self.music_scale, music, take, returns)
        poses[:1] = sampling.fill(poses[:1], lead=None)
        poses[1:] = sampling.fill(poses[1:], lead=poses[0])
        made = self.pose_scale.restored(poses.transpose(0, 1))[:n_frames].cpu().numpy()
        return posture.moved(made.reshape(known.shape), spots)


def _liveliness(poses: Tensor, weights: Tensor, has_lead: Tensor) -> Tensor:
    """A weight [batch]. Lively moves are rare and hard, and would otherwise be left out. A partner
    is as lively as their lead, and gets the mean."""
    pace = (poses.diff(dim=1).square() * weights[:, 1:]).sum((1, 2))
    liveliness = (pace / weights.sum((1, 2)).clamp(min=1)) ** _LIVELINESS
    return liveliness.where(~has_lead, liveliness.mean())


def _spread_of(poses: Tensor) -> Tensor:
    """[1, 30] for `poses` [crops, frames, 30]. By range alone, small quick motion such as a bounce
    would be lost in the noise. The root moves every joint, and counts for more."""
    reach, pace = poses.std((0, 1)), poses.diff(dim=1).std((0, 1))
    spread = (reach * pace * reach.mean() / pace.mean().clamp(min=1e-6)).sqrt()
    spread[2 * MID_HIP : 2 * MID_HIP + 2] /= _ROOT_EMPHASIS
    return spread.clamp(min=_MIN_SPREAD)[None]


def _as_filmed(batch: Batch, rows: Tensor) -> Batch:
    """`batch` with these mirrored `rows` turned back, since a style can favour one side."""
    turn = rows[:, None, None, None]
    poses, weights = mirror_image(batch.poses), mirror_image(batch.weights, sign=1)
    return replace(
        batch, poses=poses.where(turn, batch.poses), weights=weights.where(turn, batch.weights)
    )


def _random_masks(poses: Tensor) -> Tensor:
    """What is known of `poses` [batch, frames, 30]: a start, an end, half the body, or nothing."""
    n_frames = poses.shape[1]
    has_start, has_end, start, end, half = torch.rand_like(poses[:, :1, :5]).split(1, -1)
    frame = torch.arange(n_frames, device=poses.device)[:, None]
    first = torch.where(has_start < 0.5, OVERLAP, 1 + start**2 * 0.7 * n_frames).floor()
    last = torch.where(has_end < 0.15, OVERLAP, 1 + end**2 * 0.7 * n_frames).floor()
    known = (has_start < 0.8) & (frame < first) | (has_end < 0.3) & (frame >= n_frames - last)
    joints = torch.arange(2 * N_JOINTS) // 2
    upper, lower = (
        torch.isin(joints, torch.tensor(part)).to(known) for part in (UPPER_BODY, LOWER_BODY)
    )
    return known | (half < 0.05) & ~upper | (half > 0.95) & ~lower
