"""What every dance generator offers to the one trainer and the one evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from syncdance.errors import require
from syncdance.models.batches import Batch, MusicBatch, Rows, Sampler
from syncdance.models.normalisation import PoseScale
from syncdance.models.posture import blank
from syncdance.models.recordings import Hearing, Music, Recording
from syncdance.models.settings import Preset


@dataclass(frozen=True)
class Recipe:
    """How a generator is trained."""

    steps: int
    batch_size: int
    crop_frames: int
    learning_rate: float
    anneal: bool = True  # warm up, then decay to nothing as the budget runs out
    max_gradient_norm: float | None = 1.0
    betas: tuple[float, float] = (0.9, 0.999)
    muon: bool = False  # orthogonalise the updates of the model's `hidden_matrices`
    mixed_on_cpu: bool = False  # whether bfloat16 is faster on a CPU that has it
    rows_on_cpu: int | None = None  # a CPU takes so many crops at a time, to spare its memory


@dataclass(frozen=True)
class Take:
    """What sets one dance to a song apart from another. Only `flow` heeds the last two."""

    seed: int = 0
    start: int = 0  # frame of the music
    unison: float | None = None  # 1: partners do as the lead does; 0: they ignore the lead
    hook: bool = True  # the chorus's choreography returns with it


class Generator(nn.Module, ABC):
    """A training step is `loss(model(lesson), lesson)`. Chance enters only in `lesson`, and rows
    meet only in `loss`, so the trainer can share the rows out and get the same step."""

    presets: ClassVar[dict[Preset, tuple[Any, Recipe]]]
    hearing: ClassVar[Hearing] = "features"
    can_edit: ClassVar[bool] = False  # whether it can arrive at a pose, and not only leave one
    max_dancers: ClassVar[int]
    pose_scale: PoseScale

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        """A model of the shape that `settings()` describes."""
        return cls(_filled(cls.presets["default"][0], settings))

    def settings(self) -> dict[str, Any]:
        return asdict(self.config)

    @property
    def device(self) -> torch.device:
        return self.pose_scale.mean.device

    @property
    def chorus_limit(self) -> int:
        """How many frames of a song's chorus it looks at."""
        return 0

    def hidden_matrices(self) -> list[nn.Parameter]:
        return []

    def sampler(self, recordings: Sequence[Recording], crop_frames: int) -> Sampler:
        longest = max(len(clip) for one in recordings for clip in one.clips)
        return Sampler(recordings, min(crop_frames, longest - 1), self.chorus_limit)

    @abstractmethod
    def check(self, recordings: Sequence[Recording]) -> None:
        """Refuse a training set that it cannot learn from."""

    @abstractmethod
    def fit(self, recordings: Sequence[Recording], random: np.random.Generator) -> None:
        """Take the normalisation from the training set."""

    @abstractmethod
    def lesson(self, batch: Batch, progress: float) -> Any:
        """The `Rows` to train on, when the share `progress` of the budget is spent."""

    @abstractmethod
    def loss(self, made: Tensor, lesson: Any, progress: float) -> Tensor: ...

    @abstractmethod
    def complete(self, music: Music, known: np.ndarray, take: Take) -> np.ndarray:
        """Poses of the shape of `known`; see `dance`."""

    @torch.inference_mode()
    def dance(
        self,
        music: Music,
        known: np.ndarray | None = None,
        seed: int = 0,
        start: int = 0,
        **steering: Any,
    ) -> np.ndarray:
        """Poses [frames, dancers, 15, 2] from frame `start` of `music` on: `known`, with its NaNs
        danced. Nothing known is the paper's GDG, and a known lead its SDG. The rest is a `Take`."""
        self.eval()
        known = blank(len(music) - start, min(2, self.max_dancers)) if known is None else known
        made = self.complete(music, known, Take(seed, start, **steering))
        return np.where(np.isnan(known), made, known)


@dataclass(frozen=True)
class Feeding(Rows):
    """A normalised `Batch` for a generator that makes each pose from the one before."""

    music: MusicBatch
    poses: Tensor
    weights: Tensor
    forced: Tensor  # [batch, frames, dancers]: fed the true pose, not their own


class Autoregressive(Generator):
    """Its `forward` takes a `Feeding`, and gives normalised poses [batch, frames, outputs, dancers,
    30] whose last output is the dance."""

    def check(self, recordings: Sequence[Recording]) -> None:
        require(
            self.max_dancers == 1 or any(clip.is_duet for one in recordings for clip in one.clips),
            "no training clip shows two dancers, so there is no partner to learn; add group videos",
        )

    def fit(self, recordings: Sequence[Recording], random: np.random.Generator) -> None:
        sample = Sampler(recordings, crop_frames=7).draw(2048, random)
        self.pose_scale.fit(sample, random)
        self.fit_more(sample)

    @abstractmethod
    def fit_more(self, sample: Batch) -> None: ...

    @abstractmethod
    def heard(self, music: MusicBatch) -> MusicBatch:
        """`music`, normalised."""

    def complete(self, music: Music, known: np.ndarray, take: Take) -> np.ndarray:
        n_frames, n_dancers = known.shape[:2]
        # The first frame is also what it is made from.
        given = blank(1 + n_frames, self.max_dancers)
        given[1:, :n_dancers], given[0, :n_dancers] = known, known[0]
        poses = torch.from_numpy(given).flatten(-2)[None].to(self.device)
        forced = poses.isfinite().all(-1)
        poses = self.pose_scale(poses.where(forced[..., None], self.pose_scale.opening(take.seed)))
        heard = MusicBatch.of([(music, take.start)], n_frames, self.chorus_limit).to(self.device)
        made = self(Feeding(self.heard(heard), poses, torch.ones_like(poses), forced[:, :-1]))
        return (
            self.pose_scale.restored(made[0, :, -1])[:, :n_dancers]
            .cpu()
            .numpy()
            .reshape(known.shape)
        )


def _filled(template: Any, settings: dict[str, Any]) -> Any:
    """A dataclass like `template`, from what `asdict` made of one."""
    values = {}
    for field in fields(template):
        usual, value = getattr(template, field.name), settings[field.name]
        if is_dataclass(usual):
            value = _filled(usual, value)
        values[field.name] = tuple(value) if isinstance(value, list) else value
    return type(template)(**values)
