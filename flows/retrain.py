"""Refresh a dataset and, if it changed, let a challenger meet the champion."""

from typing import Any

from prefect import flow, get_run_logger

from syncdance.flows.build import rebuild
from syncdance.flows.notices import check_notifier, notify_of_failure, send_notice
from syncdance.flows.reports.retrain import report_contest
from syncdance.flows.train import trained_model
from syncdance.models.settings import TrainSettings
from syncdance.storage.catalog import checked_name
from syncdance.storage.champions import Champions
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.retrain import challenger_settings, unseen_songs
from syncdance.tasks.commands.train import Training
from syncdance.tasks.learning import hold_contest


@flow(
    flow_run_name="retrain on {dataset}",
    on_failure=[notify_of_failure],
    on_crashed=[notify_of_failure],
)
def retrain(
    dataset: str,
    name: str | None = None,
    fine_tune: bool = False,
    notify: str | None = None,
    settings: TrainSettings | None = None,
) -> dict[str, Any]:
    """Refresh a dataset. If it changed, train a challenger, and promote it if it is better.

    Args:
        dataset: The dataset's name.
        name: The model's name; by default the dataset's.
        fine_tune: Start the challenger from the champion, not from nothing.
        notify: A notification block, as TYPE/NAME, to tell of a promotion or a failure.
        settings: How to train. By default, as the champion was.
    """
    check_notifier(notify)
    champions = Champions(Workspace.current(), checked_name(name or dataset))
    # Runs wait for each other, so that the later finds its work done.
    with champions.workspace.turn(f"contest {champions.name}"):
        refreshed = StoredDataset.find(champions.workspace, rebuild(dataset))
        result = _challenge(champions, refreshed, settings, fine_tune)
    news = f"{result['outcome'].capitalize()}: {result['reason']}"
    get_run_logger().info("%s", news)
    if result["outcome"] == "promoted":
        send_notice(notify, f"syncdance promoted {result['champion']}", news)
    return result


def _challenge(
    champions: Champions, dataset: StoredDataset, asked: TrainSettings | None, fine_tune: bool
) -> dict[str, Any]:
    champion = StoredModel(entry) if (entry := champions.adopt()) else None
    training = Training(dataset, challenger_settings(champion, asked, fine_tune))
    contest = digest(dataset.manifest["key"], asked, fine_tune)

    def result(outcome: str, reason: str, challenger: str | None = None) -> dict[str, Any]:
        facts = {"dataset": str(dataset.entry), "champion": str(champions.current())}
        return {"outcome": outcome, "reason": reason, "challenger": challenger, **facts}

    if champion:
        is_current = champion.manifest["dataset"] == str(dataset.entry) and not asked
        if (
            is_current
            or champion.manifest["training_key"] == training.key
            or contest == champions.title().last_contest
        ):
            return result("unchanged", f"nothing is new since {dataset.entry} was last trained on")
        unseen_songs([champion], dataset)  # too few should not cost a training first

    name = champions.name
    challenger = training.earlier(name) or trained_model(training, name, "challenger")
    verdict = hold_contest(champion, challenger, dataset) if champion else None
    reason = f"{challenger.entry}: {verdict.reason if verdict else 'it is the first'}"
    winner = champion if champion and verdict and not verdict.promote else challenger
    outcome = "promoted" if winner is challenger else "refused"
    if not champions.settle(contest, entry, winner.entry, reason):
        outcome, reason = "refused", f"{challenger.entry}: the champion changed during the contest"
    report_contest(outcome, reason, champion, challenger, verdict)
    return result(outcome, reason, str(challenger.entry))
