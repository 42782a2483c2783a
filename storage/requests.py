"""What the last build of each dataset was asked for, so that retraining can ask again."""

from syncdance.storage.catalog import checked_name
from syncdance.storage.records import Record, recall_record, to_json
from syncdance.storage.workspace import Workspace


def remember_request(workspace: Workspace, dataset: str, request: Record) -> None:
    if last_request(workspace, dataset) != request:
        workspace.write(_place(dataset), to_json(request))


def last_request(workspace: Workspace, dataset: str) -> Record | None:
    return recall_record(workspace, _place(dataset))


def _place(dataset: str) -> str:
    return f"requests/{checked_name(dataset)}.json"
