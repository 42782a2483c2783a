"""Dance videos in; a dataset, a trained model and new group dances out."""

import importlib
import os
from typing import TYPE_CHECKING

# Nothing phones home. Prefect and the Hugging Face client read these when they are imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")

from syncdance.api import (
    build,
    chorus,
    clean,
    demo,
    evaluate,
    experiment,
    generate,
    pose,
    promote,
    retrain,
    rollback,
    run,
    schedule,
    serve,
    show,
    study,
    tally,
    train,
    train_chorus,
)  # fmt: skip
from syncdance.api import list_workspace as list
from syncdance.errors import SyncdanceError

if TYPE_CHECKING:
    from syncdance.dataset import Dataset
    from syncdance.live import Live

__all__ = [
    "Dataset", "Live", "SyncdanceError", "build", "chorus", "clean", "demo", "evaluate",
    "experiment", "generate", "list", "pose", "promote", "retrain", "rollback", "run", "schedule",
    "serve", "show", "study", "tally", "train", "train_chorus",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name in ("Dataset", "Live"):  # pandas and torch are slow to import
        return getattr(importlib.import_module(f"syncdance.{name.lower()}"), name)
    raise AttributeError(name)
