"""Where a build's sources are worked on: in this process's threads, or on a Dask cluster."""

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from syncdance.errors import SyncdanceError
from syncdance.tasks.building import prepare_source
from syncdance.tasks.dataset.job import Job, Outcome
from syncdance.tasks.prefect_task import unsearched
from syncdance.tasks.sources.source import Source

# The pose network fills every core by itself; a second source covers its gaps and downloads.
_THREADS = 2 + (os.cpu_count() or 1) // 8
_MAX_SUBMITTED = 2000  # a future holds a copy of the run's context


@contextmanager
def prepared_sources(job: Job, sources: Sequence[Source]) -> Iterator[Iterator[Outcome]]:
    """Each source's outcome as it comes. Leaving the block stops the rest."""
    if sources and (address := os.environ.get("SYNCDANCE_DASK")):
        try:
            from syncdance.flows.cluster import Cluster
        except ImportError as error:
            raise SyncdanceError(
                'SYNCDANCE_DASK is set, which needs the extra: pip install ".[dask]"'
            ) from error
        with Cluster.at(address, job) as cluster:
            yield itertools.starmap(cluster.outcome, _as_done(cluster.submit, sources))
        return

    stopped = threading.Event()
    with ThreadPoolTaskRunner[Outcome](_THREADS) as runner:

        def submit(source: Source) -> Any:
            parameters = {"job": unsearched(job), "source": source, "is_stopped": stopped.is_set}
            return runner.submit(prepare_source, parameters)

        try:
            yield (future.result() for _, future in _as_done(submit, sources))
        finally:
            stopped.set()


def _as_done(
    submit: Callable[[Source], Any], sources: Sequence[Source]
) -> Iterator[tuple[Source, Any]]:
    done: queue.SimpleQueue[tuple[Source, Any]] = queue.SimpleQueue()
    submitted: dict[int, Any] = {}  # Dask cancels a future that nothing refers to

    def start(source: Source) -> None:
        submitted[id(source)] = future = submit(source)
        future.add_done_callback(lambda _: done.put((source, future)))

    waiting = iter(sources)
    for _ in sources:
        for source in itertools.islice(waiting, _MAX_SUBMITTED - len(submitted)):
            start(source)
        source, future = done.get()
        del submitted[id(source)]
        yield source, future
