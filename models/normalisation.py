"""The training set's means and spreads, which are stored with a model's weights."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.models.batches import Batch, MusicBatch
from syncdance.models.posture import POSE_SIZE
from syncdance.music_layout import CHROMA, MFCC, MFCC_DELTA, N_FEATURES, TEMPOGRAM
from syncdance.skeleton import MIRROR

N_START_POSES = 64
MIN_POSE_SPREAD = 0.1  # torsos; below it, a joint's variation is mostly the detector's noise
_MAX_DEVIATIONS = 4  # a song unlike any in training must not throw the dancers


class PoseScale(nn.Module):
    mean: Tensor  # [dancers, 30]
    spread: Tensor
    start_poses: Tensor  # [64, dancers, 30] in torsos; a seed picks one

    def __init__(self, n_dancers: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_dancers, POSE_SIZE))
        self.register_buffer("spread", torch.ones(n_dancers, POSE_SIZE))
        self.register_buffer("start_poses", torch.zeros(N_START_POSES, n_dancers, POSE_SIZE))

    def fit(self, sample: Batch, random: np.random.Generator) -> None:
        n_dancers = len(self.mean)
        poses, present = sample.poses[:, 0, :n_dancers], sample.weights[:, 0, :n_dancers, 0] > 0
        for dancer in range(n_dancers):
            own = poses[present[:, dancer], dancer]
            self.mean[dancer] = own.mean(0)
            self.spread[dancer] = own.std(0, correction=0).clamp(min=MIN_POSE_SPREAD)
        whole = poses[present.all(-1)]
        # The plainer half: a dance should not open in mid-leap.
        plain = whole[self(whole).abs().mean((1, 2)).argsort()[: len(whole) // 2 + 1]]
        self.start_poses = plain[random.integers(len(plain), size=N_START_POSES)]

    def forward(self, poses: Tensor) -> Tensor:
        """[..., dancers, 30] in torsos, normalised."""
        return (poses - self.mean) / self.spread

    def restored(self, poses: Tensor) -> Tensor:
        return poses * self.spread + self.mean

    def mirrored(self, poses: Tensor) -> Tensor:
        """Normalised `poses` as a mirror shows them."""
        return self(mirror_image(self.restored(poses)))

    def opening(self, seed: int) -> Tensor:
        return self.start_poses[np.random.default_rng(seed).integers(N_START_POSES)]


class MusicScale(nn.Module):
    mean: Tensor  # [437]
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(N_FEATURES))
        self.register_buffer("spread", torch.ones(N_FEATURES))

    def fit(self, sample: Batch) -> None:
        spread, self.mean = torch.std_mean(sample.music.features.float(), (0, 1))
        # The tempogram is 384 of the 437 features, and would otherwise drown out the rest.
        spread[TEMPOGRAM] = 4 * spread[TEMPOGRAM].mean()
        self.spread = spread.clamp(min=1e-3)

    def forward(self, music: MusicBatch) -> MusicBatch:
        features = (music.features.float() - self.mean) / self.spread
        return replace(music, features=features.clamp_(-_MAX_DEVIATIONS, _MAX_DEVIATIONS))


def mirror_image(values: Tensor, sign: int = -1) -> Tensor:
    """Of poses [..., 30] or, with a `sign` of 1, of their weights."""
    joints = values.unflatten(-1, (-1, 2))[..., MIRROR, :]
    return (joints * joints.new_tensor([sign, 1])).flatten(-2)


def disguised(music: MusicBatch, dropout: float, noise: float) -> MusicBatch:
    """Normalised `music` with kinds of feature hidden, and the rest shifted, at random. Without
    this, a small dataset's songs are learnt by their sound."""
    shown = music.features.new_ones(len(music), 1, N_FEATURES)
    for kind in (MFCC, MFCC_DELTA, CHROMA, TEMPOGRAM):
        shown[..., kind] = torch.rand_like(shown[..., :1]) >= dropout
    shift = noise * torch.randn_like(shown)
    shift[..., TEMPOGRAM] = 0  # noise in so many features would drown out all the others
    return replace(music, features=(music.features + shift).mul_(shown))
