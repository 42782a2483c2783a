"""Small JSON files. Like every stored file, each is sealed with its format and a checksum."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from syncdance.storage import seals
from syncdance.storage.workspace import Workspace

Record = dict[str, Any]


def to_json(record: Mapping[str, Any]) -> bytes:
    text = json.dumps({**record, "seal": seals.BLANK}, indent=2, ensure_ascii=False)
    # A file name that is not UTF-8 becomes JSON's own escapes.
    return seals.sealed(text.encode(errors="backslashreplace"))


def from_json(content: bytes, workspace: Workspace, place: str) -> Record:
    if not seals.is_intact(content, place):
        raise seals.DamagedFile.at(workspace, place)
    return {name: value for name, value in json.loads(content).items() if name != "seal"}


def read_record(workspace: Workspace, place: str) -> Record:
    return from_json(workspace.read_if_there(place) or b"", workspace, place)


def recall_record(workspace: Workspace, place: str) -> Record | None:
    """For what can be found out again: None if it is missing or damaged."""
    try:
        return read_record(workspace, place)
    except seals.DamagedFile:
        return None


def now(timespec: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=timespec)
