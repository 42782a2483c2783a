"""Telling someone, through one of Prefect's notification blocks."""

from contextlib import suppress
from typing import Any

from prefect import get_run_logger
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas.objects import FlowRun, State

from syncdance.errors import SyncdanceError, require


def check_notifier(slug: str | None) -> None:
    if slug:
        _notifier(slug)


def send_notice(slug: str | None, subject: str, body: str) -> None:
    if not slug:
        return
    notifier: Any = _notifier(slug)
    try:
        notifier.notify(body, subject)
    except Exception as error:  # each service has its own, and none should fail a finished run
        # Only its kind: the message may quote the block's secret address.
        get_run_logger().warning("Could not notify %s: %s", slug, type(error).__name__)


def notify_of_failure(flow: Any, flow_run: FlowRun, state: State) -> None:
    with suppress(SyncdanceError):
        subject = f"syncdance: {flow_run.name} failed"
        send_notice(flow_run.parameters.get("notify"), subject, state.message or subject)


def _notifier(slug: str) -> NotificationBlock:
    remedy = "make one on the UI's Blocks page, and name it as in slack-webhook/team"
    try:
        block: Any = Block.load(slug)
    except ValueError as error:
        raise SyncdanceError(f"there is no block {slug}; {remedy}") from error
    require(isinstance(block, NotificationBlock), f"{slug} is no notification block; {remedy}")
    return block
