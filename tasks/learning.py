"""The Prefect tasks that train, score and run a model."""

from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version

from syncdance.models import evaluator, registry, trainer
from syncdance.models.settings import TrainSettings
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands import generate
from syncdance.tasks.dataset.loading import load_model, load_recordings
from syncdance.tasks.prefect_task import task
from syncdance.tasks.sources.settings import SourceSettings

_SCORING_VERSION = 1


@task
def train_model(
    dataset: StoredDataset, name: str, settings: TrainSettings, on_progress: Callable[[float], None]
) -> StoredModel:
    steps: list[trainer.Step] = []

    def on_step(step: trainer.Step) -> None:
        steps.append(step)
        on_progress(step.progress)

    model, recipe = trainer.train(load_recordings(dataset, "train"), settings, on_step)
    manifest = {
        "kind": settings.model,
        "dataset": str(dataset.entry),
        "steps": steps[-1].step,
        "seconds": steps[-1].seconds,
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "device": str(model.device),
        "syncdance": version("syncdance"),
        "settings": asdict(settings),
        "recipe": asdict(recipe),
        "architecture": model.settings(),
    }
    losses = {
        column: [getattr(step, column) for step in steps] for column in ("step", "seconds", "loss")
    }
    return StoredModel.publish(
        dataset.entry.workspace, name, registry.weights_of(model), losses, manifest
    )


@task
def score_model(model: StoredModel, dataset: StoredDataset) -> Artifact:
    key = digest(_SCORING_VERSION, model, dataset.manifest["key"])
    out = Artifact(model.entry.workspace, "scores", key)
    if not out.exists():
        test, training = (load_recordings(dataset, split) for split in ("test", "train"))
        scored = evaluator.evaluate(load_model(model), test, training)
        rows = [(subject, *score) for subject, scores in scored.items() for score in scores.items()]
        out.write(dict(zip(("subject", "metric", "value"), zip(*rows, strict=True), strict=True)))
    return out


@task
def generate_dance(workspace: Workspace, request: generate.Request) -> generate.Generated:
    return generate.generate_dance(workspace, request, SourceSettings())
