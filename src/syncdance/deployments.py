"""Registering the deployments of prefect.yaml with the current Prefect server."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import docstring_parser
from prefect import get_client
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import WorkPoolFilter, WorkPoolFilterName
from prefect.exceptions import ObjectAlreadyExists, PrefectHTTPStatusError
from prefect.settings import get_current_settings
from prefect.workers.process import ProcessWorker

from syncdance.errors import require

POOL = "syncdance"
_FILE = Path(__file__).with_name("prefect.yaml")


def register() -> None:
    """What users have set stays: schedules, automations, default parameters and the pool."""
    ours = WorkPoolFilter(name=WorkPoolFilterName(any_=[POOL]))
    with get_client(sync_client=True) as client:
        template = ProcessWorker.get_default_base_job_template()
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(
                WorkPoolCreate(name=POOL, type="process", base_job_template=template)
            )
        before = client.read_deployments(work_pool_filter=ours)
        try:
            _deploy()
        finally:
            # Deploying forgets the defaults, which a schedule that was made in the UI relies on.
            for old in (one for one in before if one.parameters):
                with suppress(PrefectHTTPStatusError):  # they no longer fit the flow
                    client.update_deployment(old.id, DeploymentUpdate(parameters=old.parameters))
        for deployment in client.read_deployments(work_pool_filter=ours):
            if (form := deployment.parameter_openapi_schema) and form.get("definitions"):
                for settings in form["definitions"].values():
                    _describe_fields(settings)
                client.update_deployment(
                    deployment.id, DeploymentUpdate(parameter_openapi_schema=form)
                )


def child_environment() -> dict[str, str]:
    """For a process that is to use the same server."""
    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    return {**os.environ, **settings, "PWD": str(Path.cwd())}


def _deploy() -> None:
    command = ["-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", str(_FILE)]
    done = subprocess.run(
        [sys.executable, "-P", *command],
        env={**child_environment(), "COLUMNS": "1000"},
        capture_output=True,
        text=True,
    )
    said = f"{done.stdout}\n{done.stderr}".strip().rpartition("\n")[2]
    require(not done.returncode, f"`prefect deploy` failed: {said}")


def _describe_fields(settings: dict[str, Any]) -> None:
    """Prefect shows a dataclass's docstring in one lump. Put each part by its field."""
    if "description" not in settings:
        return
    docstring = docstring_parser.parse(settings["description"])
    settings["description"] = docstring.short_description or ""
    for parameter in docstring.params:
        for name in parameter.arg_name.replace(",", " ").split():
            if field := settings.get("properties", {}).get(name):
                field["description"] = " ".join((parameter.description or "").split())
                field["title"] = re.sub(r" s$", " in seconds", name.replace("_", " "))
