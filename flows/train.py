"""A dataset in, a model out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.meter import meter
from syncdance.flows.reports.train import report_training
from syncdance.models.settings import TrainSettings
from syncdance.storage.catalog import checked_name
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.inventory import describe
from syncdance.tasks.learning import train_model
from syncdance.tasks.prefect_task import announce


@flow(flow_run_name="train on {dataset}")
def train(
    dataset: str, name: str | None = None, settings: TrainSettings = TrainSettings()
) -> dict[str, Any]:
    """Train a model.

    Args:
        dataset: NAME or NAME@VERSION.
        name: The model's name; by default the dataset's. Each training adds a version.
        settings: How to train.
    """
    stored = StoredDataset.find(Workspace.current(), dataset)
    name = checked_name(name or stored.entry.name)
    announce(f"Training {settings.model} on {stored.entry}")
    with meter(f"Training {name}", spoken=True) as show:
        model = train_model(stored, name, settings, show)
    report_training(model, stored)
    return describe(model.entry)
