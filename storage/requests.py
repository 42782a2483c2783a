"""What the last build of each dataset was asked for, so that retraining can ask again."""

import json
from typing import Any

from syncdance.storage.catalog import checked_name
from syncdance.storage.format import FORMAT, check_format
from syncdance.storage.workspace import Workspace


def remember_request(workspace: Workspace, dataset: str, request: dict[str, Any]) -> None:
    content = json.dumps({"format": FORMAT, **request}, indent=2).encode()
    if last_request(workspace, dataset) != request:
        workspace.write(_place(dataset), content)


def last_request(workspace: Workspace, dataset: str) -> dict[str, Any] | None:
    if not workspace.exists(place := _place(dataset)):
        return None
    request = json.loads(workspace.read(place))
    check_format(request.pop("format"), place)
    return request


def _place(dataset: str) -> str:
    return f"requests/{checked_name(dataset)}.json"
