"""The event that a dataset has a new version, which automations can wait for."""

import time
from datetime import UTC, datetime

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.events import EventTrigger, ResourceSpecification, emit_event

from syncdance.storage.catalog import Entry

NEW_VERSION = "syncdance.dataset.published"
_PATIENCE_S = 15


def on_new_version(dataset: str) -> EventTrigger:
    return EventTrigger(expect={NEW_VERSION}, match={"prefect.resource.id": _resource(dataset)})


def announce_version(entry: Entry) -> None:
    """Returns once the runs that this starts are stored: a command's own server ends with it."""
    resource = {"prefect.resource.id": _resource(entry.name), "prefect.resource.name": entry.name}
    if not (event := emit_event(NEW_VERSION, resource, payload={"dataset": str(entry)})):
        return
    with get_client(sync_client=True) as client:
        awaited = {
            automation.id
            for automation in client.read_automations()
            if automation.enabled
            and isinstance(trigger := automation.trigger, EventTrigger)
            and NEW_VERSION in trigger.expect
            and ResourceSpecification.model_validate(trigger.match).matches(event.resource)
            and any(action.type == "run-deployment" for action in automation.actions)
        }
        deadline = time.monotonic() + _PATIENCE_S
        while awaited and time.monotonic() < deadline:
            time.sleep(0.2)
            due = {"after_": event.occurred, "before_": datetime.now(UTC)}
            fresh = FlowRunFilter.model_validate({"expected_start_time": due})
            runs = client.read_flow_runs(flow_run_filter=fresh)
            awaited -= {run.created_by.id for run in runs if run.created_by}


def _resource(dataset: str) -> str:
    return f"syncdance.dataset.{dataset}"
