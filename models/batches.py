"""Batches of crops from the recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from syncdance.models.posture import partner_is_left
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.skeleton import MIRROR, N_JOINTS, mirrored

_FILLED_WEIGHT = 0.2  # a filled joint is a guess, yet better than none


@dataclass(frozen=True)
class MusicBatch:
    """Crops of songs. The chorus belongs to the song, so its frames come along from anywhere."""

    features: Tensor  # [batch, frames + chorus frames, 437]
    rhythm: Tensor  # [batch, frames + chorus frames, 7]
    chorus_at: Tensor  # [batch, chorus frames]: each one's frame, counted from the crop's first
    chorus_valid: Tensor  # [batch, chorus frames]: false for padding

    @classmethod
    def of(cls, crops: Sequence[tuple[Music, int]], n_frames: int, chorus_limit: int) -> Self:
        """`n_frames` from each `(song, start)`."""
        choruses = [music.chorus_frames(chorus_limit) for music, _ in crops]
        width = max(map(len, choruses))
        rows = []
        for (music, start), chorus in zip(crops, choruses, strict=True):
            padded = np.pad(chorus, (0, width - len(chorus)))
            frames = np.concatenate([np.arange(start, start + n_frames), padded]).clip(
                0, len(music) - 1
            )
            features = music.features[frames].astype(np.float32)
            rows.append(
                (features, music.rhythm[frames], padded - start, np.arange(width) < len(chorus))
            )
        return cls(*(torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True)))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))


@dataclass(frozen=True)
class Batch:
    music: MusicBatch
    poses: Tensor  # [batch, 1 + frames, 2 dancers, 30]: a start pose, then the targets
    weights: Tensor  # likewise; 0 past a clip's end and for a solo's partner

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.music.to(device), self.poses.to(device), self.weights.to(device))


class Sampler:
    """Draws crops so that every second of every recording is equally likely."""

    def __init__(
        self, recordings: Sequence[Recording], crop_frames: int, chorus_limit: int
    ) -> None:
        self._clips = [(one.music, clip) for one in recordings for clip in one.clips]
        shares = np.array([len(clip) * clip.weight for _, clip in self._clips])
        self._shares = shares / shares.sum()
        self._n_frames = min(crop_frames, max(len(clip) for _, clip in self._clips) - 1)
        self._chorus_limit = chorus_limit

    def draw(self, size: int, random: np.random.Generator) -> Batch:
        crops, motions = [], []
        for index in random.choice(len(self._clips), size, p=self._shares):
            music, clip = self._clips[index]
            first = int(random.integers(max(1, len(clip) - self._n_frames)))
            crops.append((music, clip.start + first + 1))
            motions.append(self._crop(clip, first, random))
        poses, weights = (torch.from_numpy(np.stack(part)) for part in zip(*motions, strict=True))
        return Batch(
            MusicBatch.of(crops, self._n_frames, self._chorus_limit),
            poses.flatten(-2),
            weights.repeat_interleave(2, -1),
        )

    def _crop(
        self, clip: Clip, first: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        frames = slice(first, first + self._n_frames + 1)
        poses, observed = clip.poses[frames], clip.observed[frames]
        if partner_is_left(poses) if clip.is_duet else random.random() < 0.5:
            poses, observed = mirrored(poses), observed[..., MIRROR]
        n_frames, n_dancers = poses.shape[:2]
        weights = np.zeros((self._n_frames + 1, 2, N_JOINTS), np.float32)
        weights[:n_frames, :n_dancers] = np.where(observed, 1, _FILLED_WEIGHT)
        padding = [(0, len(weights) - n_frames), (0, 2 - n_dancers), (0, 0), (0, 0)]
        return np.pad(poses.astype(np.float32), padding, "edge"), weights
