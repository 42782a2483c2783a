"""What a user chooses about training. Imports no torch, so that the command line starts fast."""

from dataclasses import dataclass
from typing import Literal

from syncdance.errors import require

ModelKind = Literal["duet-gru"]
Preset = Literal["default", "paper"]
DEMO_MINUTES = 1.5


@dataclass(frozen=True)
class TrainSettings:
    """How to train.

    Parameters
    ----------
    model
        The kind of model.
    preset
        `default` suits a laptop; `paper` has the paper's sizes and recipe.
    minutes
        Train for this long. With `steps` too, whichever ends first.
    steps
        Train for this many steps. With neither, the preset's own number.
    seed
        Seeds the weights and the order of the data.
    device
        A torch device such as `cpu` or `cuda:1`. By default, CUDA when present.
    """

    model: ModelKind = "duet-gru"
    preset: Preset = "default"
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        require(self.minutes is None or self.minutes > 0, "minutes must be above 0")
        require(self.steps is None or self.steps > 0, "steps must be 1 or more")
        require(self.seed >= 0, "the seed must be 0 or more")
