"""One network makes a lead from the music, and any partner from both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.body import interpolate_gaps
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
from syncdance.models.flow.windows import OVERLAP, WINDOW
from syncdance.models.generator import Generator, Recipe, Take
from syncdance.models.losses import weighted_mean
from syncdance.models.normalisation import N_START_POSES, MusicScale, PoseScale, disguised
from syncdance.models.recordings import Music, Recording
from syncdance.models.settings import MAX_DANCERS
from syncdance.skeleton import LOWER_BODY, MID_HIP, N_JOINTS, UPPER_BODY

_PARTNER_SHARE = 0.25  # of the rows; following is learnt much faster than dancing
_USUAL_SPACING, _MIN_SPACING = 2.6, 2.0  # torsos
W = dict(mu=-1.0, sd=1.1, vel=8.0, acc=10.0, drop=0.4, noise=1.0, clip=0.25, jit=0.05)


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
                6000, 48, HISTORY + WINDOW, 2e-3, betas=(0.9, 0.99), muon=True, mixed_on_cpu=True
            ),
        ),
        "large": (
            FlowConfig(width=512, layers=8, feed_forward=2048),
            Recipe(
                50_000, 256, HISTORY + WINDOW, 1e-3, betas=(0.9, 0.99), muon=True, mixed_on_cpu=True
            ),
        ),
    }
    staging = "apart"
    can_edit = True
    max_dancers = MAX_DANCERS
    spacings: Tensor  # [64]: how far the training set's partners stand from their leads
    has_partners: Tensor  # whether it had any

    def __init__(self, config: FlowConfig) -> None:
        super().__init__(config)
        self.pose_scale, self.music_scale = PoseScale(1), MusicScale()
        self.denoiser = Denoiser(config)
        self.register_buffer("spacings", torch.full([N_START_POSES], _USUAL_SPACING))
        self.register_buffer("has_partners", torch.tensor(False))

    def hidden_matrices(self) -> list[nn.Parameter]:
        weights = self.denoiser.blocks.named_parameters()
        return [weight for name, weight in weights if weight.ndim == 2 and "modulation" not in name]

    def check(self, recordings: Sequence[Recording]) -> None:
        longest = max(len(clip) for one in recordings for clip in one.clips)
        require(longest > 2 * HISTORY, "flow needs a training clip of more than 2 seconds")

    def fit(self, recordings: Sequence[Recording], random: np.random.Generator) -> None:
        clips = [clip for one in recordings for clip in one.clips]
        sample = self.sampler(recordings, crop_frames=FPS).draw(1024, random)
        self.pose_scale.fit(sample, random)
        self.music_scale.fit(sample)
        self.denoiser.fit(sample.poses[:, 1:, 0])
        if apart := [abs(clip.spots[:, 1]) for clip in clips if clip.is_duet]:
            usual = np.quantile(np.concatenate(apart), np.linspace(0.05, 0.95, N_START_POSES))
            self.spacings = torch.tensor(usual.clip(_MIN_SPACING), dtype=torch.float32)
            self.has_partners.fill_(True)

    def lesson(self, batch: Batch, progress: float) -> Denoising:
        n_frames = (batch.poses.shape[1] - 1 - HISTORY) // TOKEN_FRAMES * TOKEN_FRAMES
        frames = slice(HISTORY, HISTORY + n_frames)
        poses, weights = self.pose_scale(batch.poses[:, 1:]), batch.weights[:, 1:][:, frames]
        has_lead = (weights[:, 0, 1, 0] > 0) & (torch.rand_like(poses[:, 0, 0, 0]) < _PARTNER_SHARE)
        clean, weights = (
            part[:, :, 1].where(has_lead[:, None, None], part[:, :, 0])
            for part in (poses[:, frames], weights)
        )
        music = batch.music.map(lambda part: part[:, frames])
        music = self.music_scale(music)
        if self.training:
            music = disguised(music, dropout=W["drop"], noise=W["noise"])
        # What it is given when dancing is its own work, and never quite real.
        given = clean + W["jit"] * torch.randn_like(clean[:, :1])
        lead = poses[:, : frames.stop, 0]
        cues = Cues(
            *music_cues(music),
            given,
            _random_masks(clean),
            lead,
            self.pose_scale.mirrored(lead[:, HISTORY:]),
            has_lead,
        )
        signal = (W["sd"] * torch.randn_like(clean[:, 0, 0]) + W["mu"]).sigmoid()
        noisy = torch.randn_like(clean).lerp(clean, signal[:, None, None])
        return Denoising(cues, noisy, signal, clean, weights)

    def forward(self, lesson: Denoising) -> Tensor:
        return self.denoiser(lesson.noisy, lesson.signal, lesson.cues)

    def loss(self, made: Tensor, lesson: Denoising, progress: float) -> Tensor:
        """The flow's velocity error, and the same for the dancer's speed and acceleration."""
        errors = (made - lesson.clean) / (1 - lesson.signal).clamp(min=W["clip"])[:, None, None]
        terms = (
            factor * weighted_mean(errors.diff(n=order, dim=1).square(), lesson.weights[:, order:])
            for order, factor in enumerate((1, W["vel"], W["acc"]))
        )
        return torch.stack(list(terms)).sum()

    def complete(self, music: Music, known: np.ndarray, take: Take) -> np.ndarray:
        n_frames, n_dancers = known.shape[:2]
        spacing = float(self.spacings[np.random.default_rng(take.seed).integers(N_START_POSES)])
        spots = np.nan_to_num(posture.spot(interpolate_gaps(known)))
        unplaced = np.isnan(known[..., MID_HIP, 0]).all(0)
        spots = np.where(unplaced, spacing, spots) * np.where(unplaced, np.arange(n_dancers), 1)
        spots[:, 0] = 0

        padded = posture.blank(windows.padded_length(n_frames), n_dancers)
        padded[:n_frames] = posture.moved(known, -spots)
        poses = self.pose_scale(torch.from_numpy(padded).flatten(-2).to(self.device)).transpose(
            0, 1
        )
        if take.unison is None and not self.has_partners:
            take = replace(take, unison=1.0)
        # Repeating itself would undo whatever it was given to dance with.
        is_free = n_frames == len(music) and np.isnan(known[1:]).all()
        returns = chorus_returns(music) if take.hook and is_free else []
        sampling = Sampling(self.denoiser, self.pose_scale, self.music_scale, music, take, returns)
        poses[:1] = sampling.fill(poses[:1], lead=None)
        poses[1:] = sampling.fill(poses[1:], lead=poses[0])
        made = self.pose_scale.restored(poses.transpose(0, 1))[:n_frames].cpu().numpy()
        return posture.moved(made.reshape(known.shape), spots)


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
