"""What a user chooses about a dataset."""

from dataclasses import dataclass
from typing import Literal

from syncdance.errors import require
from syncdance.storage.detectors import DEFAULT_DETECTOR
from syncdance.tasks.pose.settings import PoseModel


@dataclass(frozen=True)
class DatasetSettings:
    """How sources become clips.

    Parameters
    ----------
    preset
        `default` keeps every unbroken span; `paper` keeps whole 60 s clips, split 900 to 50.
    min_clip_s
        The shortest span that the default preset keeps.
    pose
        The pose network. The original `openpose` is for non-commercial research only.
    detector
        The chorus detector: `sa-conv`, `repetition`, or a name from `train-chorus`.
    corrections
        A CSV file of corrections. Later builds under the same name keep it.
    """

    preset: Literal["default", "paper"] = "default"
    min_clip_s: float = 3
    pose: PoseModel = "lightweight"
    detector: str = DEFAULT_DETECTOR
    corrections: str | None = None

    def __post_init__(self) -> None:
        require(self.min_clip_s >= 1, "min-clip-s must be 1 or more")

    @property
    def held_out_shares(self) -> dict[str, float]:
        return {"test": 50 / 950} if self.preset == "paper" else {"test": 0.12, "validation": 0.08}
