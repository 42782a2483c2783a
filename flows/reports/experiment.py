"""The experiments' report: the papers' tables, measured on this dataset."""

from typing import Any

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, titled_table
from syncdance.storage.datasets import StoredDataset


def report_experiment(result: dict[str, Any], dataset: StoredDataset) -> None:
    publish(
        artifact_key("experiments", dataset.entry.name),
        f"The papers' experiments on {dataset.entry}",
        "Brackets hold 95 % intervals over the test songs. Each model is one training, so they "
        "leave out the luck of its seed. The papers had other data: compare rows, not values.",
        *map(titled_table, result["tables"]),
        escaped(f"From {', '.join(result['models'])}. `syncdance evaluate` gives every metric."),
    )
