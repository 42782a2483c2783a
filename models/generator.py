"""What every dance generator offers to the one trainer and the one evaluator."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.models.batches import Batch, MusicBatch
from syncdance.models.normalisation import N_START_POSES, Normalisation
from syncdance.models.posture import POSE_SIZE
from syncdance.models.recordings import Music
from syncdance.models.settings import Preset
from syncdance.skeleton import N_JOINTS


@dataclass(frozen=True)
class Recipe:
    """How a generator is trained."""

    steps: int
    batch_size: int
    crop_frames: int
    learning_rate: float
    anneal: bool  # warm up, then decay to nothing as the budget runs out
    max_gradient_norm: float | None


class Generator(nn.Module, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.normalisation = Normalisation()

    @classmethod
    @abstractmethod
    def preset(cls, name: Preset) -> tuple[Self, Recipe]:
        """A new model, and how to train it."""

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        """A model of the shape that `settings()` describes."""

    @abstractmethod
    def settings(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def chorus_limit(self) -> int:
        """How many frames of a song's chorus it looks at."""

    @abstractmethod
    def loss(self, batch: Batch, progress: float) -> Tensor:
        """On a normalised batch, when the share `progress` of the budget is spent."""

    @abstractmethod
    def continue_from(self, music: MusicBatch, poses: Tensor, lead_given: Tensor) -> Tensor:
        """Normalised poses [batch, frames, 2, 30] that follow the start of `poses` [batch,
        1 + frames, 2, 30], whose lead is real wherever `lead_given` [batch, 1 + frames] is."""

    @property
    def device(self) -> torch.device:
        return self.normalisation.pose_mean.device

    @torch.inference_mode()
    def dance(
        self, music: Music, seed: int = 0, lead: np.ndarray | None = None, start: int = 0
    ) -> np.ndarray:
        """Poses [frames, 2, 15, 2] from frame `start` of `music` on.

        Without `lead`, both dancers to the song's end (GDG). With `lead` [frames, 15, 2], a partner
        for as long as it lasts (SDG); where it is NaN, the model dances the lead too.
        """
        self.eval()
        scales = self.normalisation
        n_frames = len(music) - start if lead is None else len(lead)
        opening = scales.start_poses[np.random.default_rng(seed).integers(N_START_POSES)]
        poses = scales.restored(opening).repeat(1, 1 + n_frames, 1, 1)
        given = torch.zeros(1, 1 + n_frames, dtype=torch.bool, device=self.device)
        if lead is not None:
            real = torch.from_numpy(np.concatenate([lead[:1], lead])).flatten(1).to(poses)
            given[0] = real.isfinite().all(-1)
            poses[0, given[0], 0] = real[given[0]]

        heard = MusicBatch.of([(music, start)], n_frames, self.chorus_limit).to(self.device)
        danced = scales.restored(
            self.continue_from(scales.music(heard), scales.poses(poses), given)
        )
        danced[:, :, 0] = poses[:, 1:, 0].where(given[:, 1:, None], danced[:, :, 0])
        return danced[0].unflatten(-1, (N_JOINTS, POSE_SIZE // N_JOINTS)).cpu().numpy()
