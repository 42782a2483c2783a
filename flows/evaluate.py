"""Models in, scores out."""

from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from syncdance.errors import require
from syncdance.flows.reports.evaluate import report_scores
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.learning import score_model
from syncdance.tasks.prefect_task import announce


@flow(flow_run_name=lambda: f"evaluate {', '.join(flow_run.parameters['models'])}")
def evaluate(models: list[str]) -> dict[str, Any]:
    """Score models on their dataset's test split, side by side.

    Args:
        models: Each is NAME or NAME@VERSION.
    """
    require(models, "name at least one model")
    workspace = Workspace.current()
    stored = [StoredModel.find(workspace, model) for model in models]
    pairs = [(model, StoredDataset.find(workspace, model.manifest["dataset"])) for model in stored]
    result: dict[str, Any] = {"models": {}}
    for model, dataset in pairs:
        announce(f"Scoring {model.entry} on the test split of {dataset.entry}")
        scores = _by_subject(score_model(model, dataset))
        result["models"][str(model.entry)] = {"dataset": str(dataset.entry), "scores": scores}
    report_scores(result, pairs)
    return result


def _by_subject(scores: Artifact) -> dict[str, dict[str, float | None]]:
    table: dict[str, dict[str, float | None]] = {}
    for row in scores.rows():
        table.setdefault(row["subject"], {})[row["metric"]] = row["value"]
    return table
