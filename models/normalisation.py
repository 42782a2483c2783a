"""The training set's means and spreads, which are stored with a model's weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.models.batches import Batch, MusicBatch, Sampler
from syncdance.models.posture import POSE_SIZE
from syncdance.models.recordings import Recording
from syncdance.music_layout import N_FEATURES, TEMPOGRAM

N_START_POSES = 64
_MAX_DEVIATIONS = 4  # a song unlike any in training must not throw the dancers
_MIN_POSE_SPREAD = 0.1  # torsos; below it, a joint's variation is mostly the detector's noise


class Normalisation(nn.Module):
    music_mean: Tensor  # [437]
    music_spread: Tensor
    pose_mean: Tensor  # [2 dancers, 30]
    pose_spread: Tensor
    start_poses: Tensor  # [64, 2 dancers, 30], normalised; a seed picks one

    def __init__(self) -> None:
        super().__init__()
        for name, shape in (("music", (N_FEATURES,)), ("pose", (2, POSE_SIZE))):
            self.register_buffer(f"{name}_mean", torch.zeros(shape))
            self.register_buffer(f"{name}_spread", torch.ones(shape))
        self.register_buffer("start_poses", torch.zeros(N_START_POSES, 2, POSE_SIZE))

    def fit(self, recordings: Sequence[Recording], random: np.random.Generator) -> None:
        sample = Sampler(recordings, crop_frames=15, chorus_limit=0).draw(2048, random)
        spread, self.music_mean = torch.std_mean(sample.music.features, (0, 1))
        # The tempogram is 384 of the 437 features, and would otherwise drown out the rest.
        spread[TEMPOGRAM] = 4 * spread[TEMPOGRAM].mean()
        self.music_spread = spread.clamp(min=1e-3)

        poses, present = sample.poses[:, 0], sample.weights[:, 0, :, 0] > 0
        for dancer in range(2):
            own = poses[present[:, dancer], dancer]
            self.pose_mean[dancer] = own.mean(0)
            self.pose_spread[dancer] = own.std(0, correction=0).clamp(min=_MIN_POSE_SPREAD)
        duets = self.poses(poses[present[:, 1]])
        # The plainer half: a dance should not open in mid-leap.
        plain = duets[duets.abs().mean((1, 2)).argsort()[: len(duets) // 2 + 1]]
        self.start_poses = plain[random.integers(len(plain), size=N_START_POSES)]

    def music(self, music: MusicBatch) -> MusicBatch:
        features = (music.features - self.music_mean) / self.music_spread
        return replace(music, features=features.clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS))

    def poses(self, poses: Tensor) -> Tensor:
        """[..., 2 dancers, 30]."""
        return (poses - self.pose_mean) / self.pose_spread

    def restored(self, poses: Tensor) -> Tensor:
        return poses * self.pose_spread + self.pose_mean

    def batch(self, batch: Batch) -> Batch:
        return Batch(self.music(batch.music), self.poses(batch.poses), batch.weights)
