"""A dataset in, a model out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.meter import meter
from syncdance.flows.reports.train import report_training
from syncdance.models.settings import TrainSettings
from syncdance.storage.catalog import checked_name
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.inventory import describe_model
from syncdance.tasks.commands.train import Training, check_converged
from syncdance.tasks.learning import train_model
from syncdance.tasks.prefect_task import announce


@flow(flow_run_name="train on {dataset}")
def train(
    dataset: str, name: str | None = None, settings: TrainSettings = TrainSettings()
) -> dict[str, Any]:
    """Train a model. A training that was stopped goes on from its last checkpoint.

    Args:
        dataset: NAME or NAME@VERSION.
        name: The model's name; by default the dataset's. Each training adds a version.
        settings: How to train.
    """
    stored = StoredDataset.find(Workspace.current(), dataset)
    model = trained_model(Training(stored, settings), checked_name(name or stored.entry.name))
    return describe_model(model.entry)


def trained_model(training: Training, name: str, purpose: str | None = None) -> StoredModel:
    announce(f"Training {training.settings.model} on {training.dataset.entry}")
    with meter(f"Training {name}", spoken=True) as show:
        model = train_model(training, name, purpose, show)
    report_training(model, training.dataset)
    check_converged(model)
    return model
