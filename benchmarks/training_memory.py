"""Peak host memory of training on as much as the paper's 15.8 hours.

python benchmarks/training_memory.py DATASET KIND [PRESET]

The dataset's training recordings are loaded again and again until there is that much.
"""

import resource
import sys

from syncdance.clock import FPS
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.models.training.trainer import train
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.loading import load_recordings

HOURS = 15.8


def main(name: str, kind: str, preset: str = "default") -> None:
    import syncdance.flows.train  # noqa: F401  (a real training has Prefect in memory too)

    dataset, recordings = StoredDataset.find(Workspace.current(), name), []
    while (hours := sum(len(one.music) for one in recordings) / FPS / 3600) < HOURS:
        recordings += load_recordings(dataset, "train", GENERATORS[kind].hearing)
    train(
        recordings,
        [],
        TrainSettings(kind, preset, steps=2, batch_size=None if preset == "default" else 4),
    )
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{kind}, {preset}: {peak_gb:.2f} GB for {hours:.1f} hours")


if __name__ == "__main__":
    main(*sys.argv[1:])
