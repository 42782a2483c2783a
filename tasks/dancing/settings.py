"""What a user chooses about a dance. Imports no numpy, so that the command line starts fast."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

from syncdance.errors import require
from syncdance.models.settings import MAX_DANCERS
from syncdance.tasks.sources.spreadsheet import parse_time

Body = Literal["whole", "upper", "lower"]
_MAX_TAKES = 4


@dataclass(frozen=True)
class DanceSettings:
    """What to dance.

    Parameters
    ----------
    lead
        A source whose lead dancer is kept and given partners.
    dancers
        How many dance, from 1 to 13. By default 2, or 1 for a model of one dancer.
    seed
        The same seed gives the same dance.
    unison
        From 0, each on their own, to 1, all alike. By default, as in the model's training data.
    hook
        Repeat the chorus's choreography when it returns.
    takes
        How many takes an .html file shows side by side. Each has the next seed.
    first_pose
        An .npz or .parquet dance, whose first frame this one starts from.
    edit
        An .npz or .parquet dance to this song. All of it that is not redone stays exactly.
    redo
        With `edit`, the time to redo, as in 0:30-0:45. By default, all of it.
    redo_dancer
        With `edit`, the one dancer to redo; the lead is 0.
    redo_body
        With `edit`, the half of the body to redo.
    device
        A torch device such as `cuda`, which pays for a large model. A seed's dance depends on it.
    """

    lead: str | None = None
    dancers: int | None = None
    seed: int = 0
    unison: float | None = None
    hook: bool = True
    takes: int = 1
    first_pose: str | None = None
    edit: str | None = None
    redo: str | None = None
    redo_dancer: int | None = None
    redo_body: Body = "whole"
    device: str = "cpu"

    def __post_init__(self) -> None:
        require(
            self.dancers is None or 1 <= self.dancers <= MAX_DANCERS,
            f"dancers must be from 1 to {MAX_DANCERS}",
        )
        require(0 <= self.seed < 2**62, "the seed must be 0 or more, and under 2^62")
        require(self.unison is None or 0 <= self.unison <= 1, "unison must be from 0 to 1")
        require(1 <= self.takes <= _MAX_TAKES, f"takes must be from 1 to {_MAX_TAKES}")
        require(self.redo_body in get_args(Body), "the body to redo must be whole, upper or lower")
        require(len(self.inputs) <= 1, "give only one of --lead, --first-pose and --edit")
        require(not (self.lead and self.dancers == 1), "a lead and a partner are 2 dancers")
        require(not (self.edit and self.dancers), "an edit keeps the dance's number of dancers")
        is_partial = self.redo or self.redo_dancer is not None or self.redo_body != "whole"
        require(self.edit or not is_partial, "name the dance to redo with --edit")
        require(
            is_partial or not self.edit,
            "say what to change with --redo, --redo-dancer or --redo-body",
        )
        require(self.redo_s[0] < self.redo_s[1], f"the time {self.redo} ends before it begins")

    @property
    def inputs(self) -> list[str]:
        return [given for given in (self.lead, self.first_pose, self.edit) if given]

    @property
    def redo_s(self) -> tuple[float, float]:
        start, dash, stop = (self.redo or "-").replace("–", "-").replace(" ", "").partition("-")
        require(dash, f"write the time to redo as in 0:30-0:45, not {self.redo}")
        return parse_time(start or "0", "--redo"), parse_time(stop, "--redo") if stop else math.inf

    @property
    def take(self) -> dict[str, Any]:
        return {"seed": self.seed, "unison": self.unison, "hook": self.hook}

    def n_dancers(self, most: int) -> int:
        return self.dancers or min(2, most)
