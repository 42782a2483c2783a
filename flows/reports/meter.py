"""Progress, in the UI and in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from syncdance import progress
from syncdance.flows.reports.markdown import escaped
from syncdance.tasks.prefect_task import announce

_UI_INTERVAL_S, _NEWS_INTERVAL_S = 3, 30


@contextmanager
def meter(label: str, spoken: bool = False) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. A `spoken` meter also writes to the log."""
    artifact = cast(UUID, create_progress_artifact(0, description=escaped(label)))
    shown_at = said_at = time.monotonic()

    with progress.bar(label, 1) as draw:

        def show(share: float) -> None:
            nonlocal shown_at, said_at
            draw(share)
            now = time.monotonic()
            if now - shown_at > _UI_INTERVAL_S:
                shown_at = now
                update_progress_artifact(artifact, 100 * share)
            if spoken and now - said_at > _NEWS_INTERVAL_S:
                said_at = now
                announce(f"{label}: {share:.0%}")

        yield show
    update_progress_artifact(artifact, 100)
