"""What the last build of each dataset was asked for, so that retraining can ask again."""

import json
from typing import Any

from syncdance.storage.catalog import checked_name
from syncdance.storage.format import FORMAT
from syncdance.storage.records import read_record
from syncdance.storage.workspace import Workspace


def remember_request(workspace: Workspace, dataset: str, request: dict[str, Any]) -> None:
    content = json.dumps({"format": FORMAT, **request}, indent=2).encode()
    if last_request(workspace, dataset) != request:
        workspace.write(_place(dataset), content)


def last_request(workspace: Workspace, dataset: str) -> dict[str, Any] | None:
    request = read_record(workspace, _place(dataset), "sources", "finding", "settings")
    return request and {name: value for name, value in request.items() if name != "format"}


def _place(dataset: str) -> str:
    return f"requests/{checked_name(dataset)}.json"
