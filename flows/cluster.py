"""A build's sources on a Dask cluster."""

import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self
from urllib.parse import urlsplit

import distributed
import httpx
from prefect.settings import PREFECT_API_URL
from prefect_dask import DaskTaskRunner

from syncdance.errors import SyncdanceError, require
from syncdance.storage.workspace import Workspace
from syncdance.tasks.building import prepare_source, prepare_unreported
from syncdance.tasks.dataset.job import Job, Outcome
from syncdance.tasks.prefect_task import announce
from syncdance.tasks.sources.source import Setback, Source


@dataclass(frozen=True)
class Cluster:
    runner: DaskTaskRunner
    job: Job
    reports: bool  # whether its workers can tell the Prefect server of their tasks

    @classmethod
    @contextmanager
    def at(cls, address: str, job: Job) -> Iterator[Self]:
        with DaskTaskRunner(address=address) as runner:
            try:
                client = runner.client
            except (OSError, ValueError) as error:
                raise SyncdanceError(
                    f"no Dask scheduler answers at {address}; start it, or unset SYNCDANCE_DASK"
                ) from error
            if not client.nthreads():
                announce(f"Waiting for a Dask worker to join {address}")
            # A task, unlike a wait, makes an adaptive cluster start a worker.
            client.submit(int, pure=False).result()
            _check_workers(client, job.workspace)
            reports = _reach_prefect(client)
            announce(f"Working on the {len(client.nthreads())} Dask workers of {address}")
            if not reports:
                announce("They cannot reach the Prefect server, so their tasks are not shown")
            yield cls(runner, job, reports)

    def submit(self, source: Source) -> Any:
        if not self.reports:
            return self.runner.client.submit(
                prepare_unreported, self.job, source, _is_cancelled, pure=False
            )
        parameters = {"job": self.job, "source": source, "is_stopped": _is_cancelled}
        return self.runner.submit(prepare_source, parameters)

    def outcome(self, source: Source, future: Any) -> Outcome:
        try:
            return future.result()
        except distributed.KilledWorker:
            return Setback(source, "failed", "every Dask worker that took it died")
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise SyncdanceError(
                "the Dask scheduler went away; finished work is kept, so build again"
            ) from error


def _check_workers(client: distributed.Client, workspace: Workspace) -> None:
    """A worker with a folder of its own under the same name would put its results there."""
    ours, sign = version("syncdance"), f".seen-by-workers-{uuid.uuid4().hex}"
    workspace.write(sign, b"")
    try:
        versions = client.run(version, "syncdance", on_error="return")
        for worker, theirs in versions.items():
            require(
                theirs == ours,
                f"the Dask worker {worker} lacks syncdance {ours}; install it there",
            )
        for worker, sees in client.run(workspace.exists, sign, on_error="return").items():
            require(
                sees is True,
                f"the Dask worker {worker} cannot see the workspace {workspace.url}: "
                f"{sees or 'use a shared folder or an S3 URL'}",
            )
    finally:
        workspace.remove(sign)


def _reach_prefect(client: distributed.Client) -> bool:
    api_url = PREFECT_API_URL.value()
    # On a worker that joins from another machine, loopback is not our server.
    if _is_loopback(api_url) and not _is_loopback(client.scheduler_info()["address"]):
        return False
    return all(client.run(_answers, api_url).values())


def _answers(api_url: str) -> bool:
    try:
        return not httpx.get(f"{api_url}/health", timeout=10).is_server_error
    except httpx.HTTPError:
        return False


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")


def _is_cancelled() -> bool:
    """Dask cannot interrupt a task that has begun, so the task asks."""
    worker = distributed.get_worker()
    return worker.state.tasks[worker.get_current_task()].state == "cancelled"
