"""What a user chooses about the papers' experiments."""

from dataclasses import asdict, dataclass
from typing import Literal

from syncdance.models.settings import TrainSettings

Experiment = Literal["duet", "chorus", "skip"]


@dataclass(frozen=True)
class Budget:
    """How each model of an experiment is trained.

    Parameters
    ----------
    preset
        `default` suits a laptop; `paper` has the papers' sizes and recipes.
    minutes
        Train each model for this long. With `steps` too, whichever ends first.
    steps
        Train each for this many steps. With neither, its preset's own number.
    seed
        Seeds the weights and the order of the data.
    device
        A torch device such as `cpu` or `cuda:1`. By default, CUDA when present.
    """

    preset: Literal["default", "paper"] = "default"
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        TrainSettings("duet-gru", **asdict(self))  # checks them
