"""Batches of crops from the recordings."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from syncdance.models.posture import partner_is_left
from syncdance.models.recordings import Music, Recording
from syncdance.skeleton import MIRROR, N_JOINTS, mirrored

_FILLED_WEIGHT = 0.2  # a filled joint is a guess, yet better than none


@dataclass(frozen=True)
class Rows:
    """Tensors, and more of the like, that all have the batch as their first axis."""

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        parts = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(p.map(change) if isinstance(p, Rows) else change(p) for p in parts))

    def tensors(self) -> list[Tensor]:
        parts = (getattr(self, field.name) for field in fields(self))
        return [one for p in parts for one in (p.tensors() if isinstance(p, Rows) else [p])]

    def to(self, device: torch.device) -> Self:
        return self.map(lambda tensor: tensor.to(device))

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return self.map(lambda tensor: tensor[rows])

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass(frozen=True)
class MusicBatch(Rows):
    """Crops of songs. The chorus belongs to the song, so its frames come along from anywhere."""

    features: Tensor  # [batch, frames + chorus frames, width], in 16 bits until normalised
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
            padded = np.concatenate([chorus, np.zeros(width - len(chorus), int)])
            frames = np.concatenate([np.arange(start, start + n_frames), padded])
            frames = frames.clip(0, len(music) - 1)
            valid = np.arange(width) < len(chorus)
            rows.append((music.features[frames], music.rhythm[frames], padded - start, valid))
        return cls(*(torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True)))


@dataclass(frozen=True)
class Batch(Rows):
    music: MusicBatch
    poses: Tensor  # [batch, 1 + frames, 2 dancers, 30]: a start pose, then the targets
    weights: Tensor  # likewise; 0 past a clip's end and for a solo's partner
    is_mirrored: Tensor  # [batch]: to put the partner on the right, or at random in a solo


class Sampler:
    """Draws crops so that every second of every recording is equally likely."""

    def __init__(
        self, recordings: Sequence[Recording], crop_frames: int, chorus_limit: int = 0
    ) -> None:
        self._clips = [(one.music, clip) for one in recordings for clip in one.clips]
        shares = np.array([len(clip) * clip.weight for _, clip in self._clips])
        self._shares = shares / shares.sum()
        self.n_frames = crop_frames
        self._chorus_limit = chorus_limit

    def steps(self, size: int, seed: int, first: int = 0) -> Iterator[tuple[Batch, int]]:
        """From step `first` on, each one's batch and a seed for the rest of its chance.

        The next is drawn while this one is learnt, so that a GPU need not wait for it.
        """

        def of_step(step: int) -> tuple[Batch, int]:
            random = np.random.default_rng([seed, step])
            chance = int(random.integers(2**63))
            return self.draw(size, random), chance

        with ThreadPoolExecutor(1) as drawer:
            drawn = (drawer.submit(of_step, step) for step in itertools.count(first))
            yield from (now.result() for now, _ in itertools.pairwise(drawn))

    def draw(self, size: int, random: np.random.Generator) -> Batch:
        crops = []
        poses = np.zeros((size, self.n_frames + 1, 2, N_JOINTS, 2), np.float32)
        weights, is_mirrored = np.zeros_like(poses), np.zeros(size, bool)
        for row, index in enumerate(random.choice(len(self._clips), size, p=self._shares)):
            music, clip = self._clips[index]
            first = int(random.integers(max(1, len(clip) - self.n_frames)))
            crops.append((music, clip.start + first + 1))
            frames = slice(first, first + self.n_frames + 1)
            danced, observed = clip.poses[frames], clip.observed[frames]
            is_mirrored[row] = partner_is_left(danced) if clip.is_duet else random.random() < 0.5
            if is_mirrored[row]:
                danced, observed = mirrored(danced), observed[..., MIRROR]
            n_frames, n_dancers = danced.shape[:2]
            poses[row, :n_frames], poses[row, n_frames:] = danced, danced[-1]
            weights[row, :n_frames, :n_dancers] = np.where(observed, 1, _FILLED_WEIGHT)[..., None]
        return Batch(
            MusicBatch.of(crops, self.n_frames, self._chorus_limit),
            torch.from_numpy(poses).flatten(-2),
            torch.from_numpy(weights).flatten(-2),
            torch.from_numpy(is_mirrored),
        )
