"""When a deployment runs by itself: on a schedule, or when a dataset gets a new version.

Both are kept by the Prefect server, so they show in its UI and outlast `serve`.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

import tzlocal
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.actions import RunDeployment
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled
from prefect.utilities.schema_tools.validation import validate
from pydantic_core import to_jsonable_python

from syncdance import deployments
from syncdance.errors import SyncdanceError, require
from syncdance.flows.events import on_new_version
from syncdance.flows.notices import check_notifier
from syncdance.orchestration import orchestrated
from syncdance.storage.catalog import checked_name

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def set_schedule(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    cron: str | None = None,
    every: str | None = None,
    deployment: str = "retrain",
) -> bool:
    """Replace the schedule `name`, or clear it if no time is given. True if there was one.

    `cron` is in this machine's time zone, and `every` is as in `90s`, `30m`, `6h`, `1d` or `2w`.
    """
    require(cron is None or every is None, "give either a cron line or an interval, not both")
    times = _cron(cron) if cron is not None else _interval(every) if every is not None else None
    with _deployed(deployment) as (client, target):
        given = _checked(parameters, target) if times else {}
        old = [one for one in target.schedules if one.slug == name]
        for one in old:
            client.delete_deployment_schedule(target.id, one.id)
            _withdraw_runs(client, one.id)
        if times:
            new = DeploymentScheduleCreate(schedule=times, slug=name, parameters=given, active=True)
            client.create_deployment_schedules(target.id, [new])
        # Stored now, the next runs count as missed if nothing is serving when they fall due.
        client.request("POST", "/deployments/{id}/schedule", path_params={"id": target.id})
    return bool(old)


def set_trigger(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    dataset: str | None = None,
    deployment: str = "retrain",
) -> bool:
    """Run at each new version of `dataset`, or no longer if it is None. True if `name` had one."""
    trigger = None if dataset is None else on_new_version(checked_name(dataset))
    title = f"{deployment} {name} on a new dataset version"
    with _deployed(deployment) as (client, target):
        given = _checked(parameters, target) if trigger else {}
        old = client.read_automations_by_name(title)
        for one in old:
            client.delete_automation(one.id)
            _withdraw_runs(client, one.id)
        if trigger:
            run = RunDeployment(
                source="selected", deployment_id=target.id, parameters=given, job_variables=None
            )
            client.create_automation(AutomationCore(name=title, trigger=trigger, actions=[run]))
    return bool(old)


@contextmanager
def _deployed(name: str) -> Iterator[tuple[SyncPrefectClient, DeploymentResponse]]:
    with orchestrated(), get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(f"{name}/{name}")
        except ObjectNotFound:
            deployments.register()
            deployment = client.read_deployment_by_name(f"{name}/{name}")
        yield client, deployment


def _withdraw_runs(client: SyncPrefectClient, maker: UUID) -> None:
    """Prefect keeps the runs that are waiting for their turn."""
    waiting = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}})
    for run in client.read_flow_runs(
        flow_run_filter=waiting, sort=FlowRunSort.EXPECTED_START_TIME_ASC
    ):
        if run.created_by and run.created_by.id == maker:
            client.set_flow_run_state(run.id, Cancelled(message="What started it was removed."))


def _checked(parameters: Mapping[str, Any] | None, target: DeploymentResponse) -> dict[str, Any]:
    """A mistake should show now, not at the first run."""
    given, form = to_jsonable_python(dict(parameters or {})), target.parameter_openapi_schema or {}
    problems = [f"it has no parameter {name}" for name in given.keys() - form["properties"].keys()]
    problems += [error.message for error in validate({**target.parameters, **given}, form)]
    require(not problems, f"{target.name} cannot run so: {'; '.join(problems)}")
    check_notifier(given.get("notify"))
    return given


def _cron(line: str) -> CronSchedule:
    try:
        return CronSchedule(cron=line, timezone=tzlocal.get_localzone_name() or "UTC")
    except ValueError as error:
        raise SyncdanceError(f'{line!r} is not a cron line, such as "0 3 * * *"') from error


def _interval(text: str) -> IntervalSchedule:
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])", text.strip())
    interval = timedelta(**{_UNITS[found[2]]: float(found[1])}) if found else timedelta()
    require(interval >= timedelta(seconds=1), f"{text!r} is not an interval, such as 30m, 6h or 1d")
    return IntervalSchedule(interval=interval)
