"""The Prefect tasks that train, score, compare and run models."""

from collections.abc import Callable
from typing import Any

from syncdance.models.evaluation.contest import Verdict
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands import evaluate, generate, retrain
from syncdance.tasks.commands.train import Training
from syncdance.tasks.gpu import gpu_turn
from syncdance.tasks.prefect_task import announce, task


@task
def train_model(
    training: Training, name: str, purpose: str | None, on_progress: Callable[[float], None]
) -> StoredModel:
    with gpu_turn(training.settings.device, announce):
        trained = training.run(lambda step: on_progress(step.progress), announce)
    return training.publish(trained, name, purpose)


@task
def score(entrant: evaluate.Entrant) -> dict[str, Any]:
    announce(f"Scoring {entrant.name} on the test split of {entrant.dataset.entry}")
    with gpu_turn(say=announce):
        return evaluate.scores_of(entrant)


@task
def hold_contest(champion: StoredModel, challenger: StoredModel, dataset: StoredDataset) -> Verdict:
    announce(f"Scoring {challenger.entry} against {champion.entry}")
    with gpu_turn(say=announce):
        return retrain.compare(champion, challenger, dataset)


@task
def generate_dance(workspace: Workspace, request: generate.Request) -> generate.Generated:
    return generate.generate_dance(workspace, request)
