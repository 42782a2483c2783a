"""Small JSON files that carry their format."""

import json
from typing import Any

from syncdance.storage.format import check_format
from syncdance.storage.workspace import Workspace


def read_record(workspace: Workspace, place: str, *fields: str) -> dict[str, Any] | None:
    """None if it is missing, or so damaged that it cannot be read or lacks one of `fields`."""
    try:
        record = json.loads(workspace.read(place))
        check_format(record["format"], place)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return record if record.keys() >= set(fields) else None
