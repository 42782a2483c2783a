"""What a user chooses about training a chorus detector. Imports no torch."""

from dataclasses import dataclass
from typing import Literal, get_args

from syncdance.errors import require

ChorusPreset = Literal["default", "paper"]


@dataclass(frozen=True)
class ChorusSettings:
    """How to train a chorus detector.

    Parameters
    ----------
    preset
        `default` fine-tunes a small pre-trained network; `paper` trains DeepChorus from nothing.
    steps
        Steps for each fold and for the stored detector. By default, the preset's own number.
    folds
        How many groups of artists are held out in turn. Fewer artists make fewer folds.
    seed
        Seeds the weights and the order of the data.
    device
        A torch device such as `cpu` or `cuda:1`. By default, CUDA when present.
    """

    preset: ChorusPreset = "default"
    steps: int | None = None
    folds: int = 10
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        require(self.preset in get_args(ChorusPreset), "the preset must be default or paper")
        require(self.steps is None or self.steps > 0, "steps must be 1 or more")
        require(self.folds >= 2, "folds must be 2 or more")
        require(self.seed >= 0, "the seed must be 0 or more")
