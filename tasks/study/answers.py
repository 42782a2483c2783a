"""Reading the files that viewers send back."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from syncdance.errors import SyncdanceError, require
from syncdance.storage.studies import StudyKey, is_id
from syncdance.tasks.study.questions import ANSWERS_FORMAT, CHOICE, SCALE, items_of

_SUFFIXES = (".json", ".txt")  # the second for answers that were pasted into a message
_MAX_BYTES = 2**20
_NOT_ANSWERS = "it is not an answer file, or it is damaged"


def answer_files(given: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each once. Folders are searched at any depth, but not for hidden files."""
    found: dict[Path, Path] = {}
    for name in given:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
        require(path.exists(), f"there is no file or folder {name}")
        inside = (
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file()
        )
        for file in inside if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


@dataclass(frozen=True)
class Sheet:
    """One viewer's answers. Its methods raise `SyncdanceError` with what is wrong with the file."""

    study: str
    viewer: str
    saved: datetime
    answers: dict[str, Any]  # by step, then by item

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_BYTES)
            # Pasted answers come inside a greeting or a code fence.
            text = content.decode(json.detect_encoding(content), "replace")
            text = text[text.index("{") : text.rindex("}") + 1]
            stored = json.loads(text, object_pairs_hook=_without_repeats)
            newer = stored["format"] > ANSWERS_FORMAT
            require(not newer, "a newer syncdance made its study; upgrade syncdance")
            saved = datetime.fromisoformat(stored["saved"]).astimezone(UTC)
            sheet = cls(stored["study"], stored["viewer"], saved, stored["answers"])
        except OSError as error:
            raise SyncdanceError(f"it cannot be read: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise SyncdanceError(_NOT_ANSWERS) from error
        require(is_id(sheet.study) and is_id(sheet.viewer), _NOT_ANSWERS)
        require(isinstance(sheet.answers, dict), _NOT_ANSWERS)
        return sheet

    def check(self, key: StudyKey) -> None:
        """The page saves only when all is answered, so anything less was changed afterwards."""
        require(self.study == key.id, f"it answers another study, {self.study}")
        scores = range(1, len(SCALE) + 1)
        asked: dict[str, dict[str, list[Any]]] = {
            step: {item.name: list(scores) for item in items_of(rating.view)}
            for step, rating in key.ratings.items()
        }
        asked |= {step: {CHOICE: list(one.options)} for step, one in key.preferences.items()}
        require(
            self.answers.keys() <= asked.keys(), "it is damaged: it has a step that the study lacks"
        )
        for step, items in asked.items():
            given = self.answers.get(step)
            for item, allowed in items.items():
                value = given.get(item) if isinstance(given, dict) else None
                require(value is not None, f"it is damaged: step {step} has no answer to {item}")
                require(
                    value in allowed and not isinstance(value, bool),
                    f"it is damaged: {value!r:.20} is no answer to {item} in step {step}",
                )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a name is repeated")
    return fields
