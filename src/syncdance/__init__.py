"""Dance videos in; a dataset, a trained model and new group dances out."""

import os
from typing import TYPE_CHECKING

# Nothing phones home. Prefect and the Hugging Face client read these when they are imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")

from syncdance.api import build, chorus, demo, evaluate, generate, pose, run, serve, show, train
from syncdance.api import list_workspace as list
from syncdance.errors import SyncdanceError

if TYPE_CHECKING:
    from syncdance.dataset import Dataset

__all__ = [
    "Dataset", "SyncdanceError", "build", "chorus", "demo", "evaluate", "generate", "list", "pose",
    "run", "serve", "show", "train",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name == "Dataset":  # pandas is slow to import, and most commands do without it
        from syncdance.dataset import Dataset

        return Dataset
    raise AttributeError(name)
