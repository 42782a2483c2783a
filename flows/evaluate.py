"""Models in, scores out."""

from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from syncdance.errors import require
from syncdance.flows.reports.evaluate import report_scores
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.evaluate import find_entrants
from syncdance.tasks.learning import score


@flow(flow_run_name=lambda: f"evaluate {', '.join(flow_run.parameters['models'])}")
def evaluate(models: list[str], dataset: str | None = None) -> dict[str, Any]:
    """Score models on their dataset's test split, side by side.

    Args:
        models: Each is NAME, NAME@VERSION, or a folder with a keypoints file for each test song.
        dataset: Score on this one instead. A folder needs it, unless a model is named too.
    """
    require(models, "name at least one model")
    entrants = find_entrants(Workspace.current(), models, dataset)
    result = {"models": {entrant.name: score(entrant) for entrant in entrants}}
    report_scores(result, entrants)
    return result
