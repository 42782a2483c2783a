"""The process of `serve`'s worker: `python -m syncdance.flows.worker POOL`.

It runs the pool's flow runs until its standard input closes, and then ends them.
"""

import asyncio
import signal
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import psutil
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter, WorkPoolFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled
from prefect.workers.process import ProcessWorker

_GRACE_S = 10


async def skip_missed(client: PrefectClient, pool: str) -> None:
    """Of each schedule's runs that are due, keep the last."""
    due = FlowRunFilter.model_validate(
        {
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    in_pool = WorkPoolFilter.model_validate({"name": {"any_": [pool]}})
    runs: list[FlowRun] = []
    while page := await client.read_flow_runs(
        flow_run_filter=due,
        work_pool_filter=in_pool,
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
        offset=len(runs),
    ):
        runs += page
    kept: dict[object, FlowRun] = {}
    for run in runs:
        # A run that a user asked for has no maker, or is not one of a series.
        if run.created_by and run.created_by.type in ("SCHEDULE", "AUTOMATION"):
            series = run.created_by.id, run.deployment_id, repr(run.parameters)
            if kept.setdefault(series, run).id != run.id:
                why = "A later run stands in for this one."
                await client.set_flow_run_state(run.id, Cancelled(name="Skipped", message=why))


async def work(pool: str) -> None:
    worker = ProcessWorker(work_pool_name=pool)
    poll, stopping = worker.get_and_submit_flow_runs, asyncio.Event()

    # Before every poll, since a machine that sleeps misses runs too.
    async def poll_without_missed() -> list[FlowRun]:
        await skip_missed(worker.client, pool)
        return [] if stopping.is_set() else await poll()

    worker.get_and_submit_flow_runs = poll_without_missed  # type: ignore[method-assign]
    working = asyncio.create_task(worker.start(printer=lambda _: None))
    working.add_done_callback(lambda _: stopping.set())
    loop = asyncio.get_running_loop()
    loop.add_reader(sys.stdin, stopping.set)
    loop.add_signal_handler(signal.SIGTERM, stopping.set)
    await stopping.wait()
    loop.remove_reader(sys.stdin)
    await _end_children()
    working.cancel()
    with suppress(asyncio.CancelledError):
        await working


async def _end_children() -> None:
    """Each run has its own process group, so nothing else would end it."""
    children = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.Error):
                end(child)
        deadline = time.monotonic() + _GRACE_S
        while any(map(_is_alive, children)) and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
    if children:
        await asyncio.sleep(1)  # for the worker to record how they ended


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    asyncio.run(work(sys.argv[1]))
