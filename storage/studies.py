"""A viewer study's key, which alone says who danced each clip: `studies/ID.json`."""

import json
import re
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Self

from syncdance.errors import SyncdanceError
from syncdance.storage.format import FORMAT, check_format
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
        stamp = {"format": FORMAT, "created": datetime.now(UTC).isoformat(timespec="seconds")}
        text = json.dumps({**stamp, **asdict(self)}, indent=2, ensure_ascii=False)
        workspace.write(_place(self.id), text.encode())

    @classmethod
    def lookup(cls, workspace: Workspace, study: str) -> Self | None:
        if not is_id(study) or not workspace.exists(_place(study)):
            return None
        try:
            stored = json.loads(workspace.read(_place(study)))
            check_format(stored["format"], f"the study {study}")
            return cls(
                study,
                stored["dataset"],
                stored["seed"],
                [Condition(**one) for one in stored["conditions"]],
                {step: Rating(**one) for step, one in stored["ratings"].items()},
                {step: Preference(**one) for step, one in stored["preferences"].items()},
            )
        except (ValueError, KeyError, TypeError) as error:
            where = workspace.locate(_place(study))
            raise SyncdanceError(f"the key {where} is damaged; restore it from a backup") from error


def _place(study: str) -> str:
    return f"studies/{study}.json"
