"""A dataset in, the papers' tables out."""

from typing import Any, get_args

from prefect import flow

from syncdance.errors import require
from syncdance.flows.reports.experiment import report_experiment
from syncdance.flows.train import trained_model
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.evaluate import find_entrants
from syncdance.tasks.commands.train import Training
from syncdance.tasks.experiments.settings import Budget, Experiment
from syncdance.tasks.experiments.tables import tables
from syncdance.tasks.experiments.variants import variants
from syncdance.tasks.learning import score


@flow(flow_run_name="experiments on {dataset}")
def experiment(
    dataset: str,
    only: list[Experiment] | None = None,
    others: list[str] | None = None,
    budget: Budget = Budget(),
) -> dict[str, Any]:
    """Make the papers' tables. Models that an earlier run trained are used again.

    Args:
        dataset: NAME or NAME@VERSION.
        only: `duet` is Kim and Lee's table 1, `chorus` their ablation, `skip` Yalta's tables.
        others: Folders of other systems' dances to the test songs, for table 1.
        budget: How each model is trained.
    """
    workspace = Workspace.current()
    stored, wanted = StoredDataset.find(workspace, dataset), only or get_args(Experiment)
    require(
        "test" in stored.manifest["minutes_by_split"],
        f"{stored.entry} has no test split to score on; it needs a second song",
    )
    # First, since a mistake in a folder should not cost the trainings.
    outsiders = find_entrants(workspace, others or [], str(stored.entry))
    folders = {one.name: score(one) for one in outsiders}

    models, scored = {}, {}
    for label, settings in variants(wanted, budget).items():
        training, name = Training(stored, settings), f"{stored.entry.name[:40]}-{label}"
        model = training.earlier(name) or trained_model(training, name, "experiment")
        models[label] = str(model.entry)
        scored[label] = score(*find_entrants(workspace, [models[label]]))
    result = {
        "dataset": str(stored.entry),
        "tables": list(tables(wanted, scored, folders)),
        "models": {models[label]: scores for label, scores in scored.items()} | folders,
    }
    report_experiment(result, stored)
    return result
