"""A viewer study's key, which alone says who danced each clip: `studies/ID.json`."""

import re
import secrets
from dataclasses import asdict, dataclass
from typing import Self

from syncdance.errors import SyncdanceError
from syncdance.storage.records import now, recall_record, to_json
from syncdance.storage.workspace import Workspace


def new_id() -> str:
    """Not from a seed, with which anyone could work the key out."""
    return secrets.token_hex(6)


def is_id(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch("[0-9a-f]{12}", text))


@dataclass(frozen=True)
class Condition:
    name: str
    model: str
    task: str  # GDG or SDG


@dataclass(frozen=True)
class Rating:
    """A step at which one clip is rated."""

    condition: str
    view: str  # individual or group
    source: str
    start_s: float


@dataclass(frozen=True)
class Preference:
    """A step at which one of two chorus and verse pairs is chosen."""

    with_attention: str
    without_attention: str
    options: dict[str, str]  # the model behind each option's id
    source: str
    chorus_s: float
    verse_s: float


@dataclass(frozen=True)
class StudyKey:
    id: str
    dataset: str
    seed: int
    conditions: list[Condition]
    ratings: dict[str, Rating]  # by the step's id
    preferences: dict[str, Preference]

    def publish(self, workspace: Workspace) -> None:
        workspace.write(_place(self.id), to_json({"created": now(), **asdict(self)}))

    @classmethod
    def lookup(cls, workspace: Workspace, study: str) -> Self | None:
        if not is_id(study) or not workspace.exists(_place(study)):
            return None
        if not (stored := recall_record(workspace, _place(study))):
            where = workspace.locate(_place(study))
            raise SyncdanceError(f"the key {where} is damaged; restore it from a backup")
        return cls(
            study,
            stored["dataset"],
            stored["seed"],
            [Condition(**one) for one in stored["conditions"]],
            {step: Rating(**one) for step, one in stored["ratings"].items()},
            {step: Preference(**one) for step, one in stored["preferences"].items()},
        )


def _place(study: str) -> str:
    return f"studies/{study}.json"
