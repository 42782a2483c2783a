"""An evaluation's report: the scores beside their floors, and real beside generated dancing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import MADE, REAL, Chart, sheet
from syncdance.models.posture import decode
from syncdance.printing import score_rows
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dataset.loading import load_model, load_recordings

_READING = (
    "**GDG** dances both parts from the music; **SDG** partners the real lead. "
    "**FID**: lower is closer to real dance, and the floor is what other real dance scores. "
    "**DIV**: the real value is the target. "
    "**BAS**: motion follows the beat only if it is above chance."
)


def report_scores(
    result: dict[str, Any], pairs: Sequence[tuple[StoredModel, StoredDataset]]
) -> None:
    publish(
        artifact_key("scores", *sorted({model.entry.name for model, _ in pairs})[:3]),
        f"Scores of {', '.join(result['models'])}",
        table(*score_rows(result)),
        _READING,
        *(
            _model_section(model, dataset, result["models"][str(model.entry)]["scores"])
            for model, dataset in pairs
        ),
    )


def _model_section(model: StoredModel, dataset: StoredDataset, scores: dict[str, Any]) -> str:
    heading = f"## {escaped(model.entry)} on {escaped(dataset.entry)}"
    test = load_recordings(dataset, "test", most=3)
    if not test:
        return f"{heading}\n\nThis dataset has no test split: it needs a second song."
    pairs = [(recording, clip) for recording in test for clip in recording.clips]
    recording, clip = max(pairs, key=lambda pair: (pair[1].is_duet, len(pair[1])))
    made = load_model(model).dance(recording.music)[clip.start : clip.start + len(clip)]
    parts = [
        heading,
        _chart(scores),
        "Real dancers above, and the model's at the same moments below:",
        sheet(decode(clip.poses), "Real dancers", rows=1),
        sheet(decode(made), "Generated dancers", rows=1),
    ]
    return "\n\n".join(parts)


def _chart(scores: dict[str, dict[str, float | None]]) -> str:
    panels = (("FID", "FID floor"), ("DIV", None), ("BAS", "BAS chance"), ("Speed ÷ real", None))
    chart = Chart(len(panels), height=2.2)
    colours = [REAL if subject.startswith("Real") else MADE for subject in scores]
    for axes, (metric, reference) in zip(chart.axes, panels, strict=True):
        axes.barh(
            list(scores), np.array([row[metric] for row in scores.values()], float), color=colours
        )
        if reference:
            marks = np.array([row[reference] for row in scores.values()], float)
            axes.plot(marks, list(scores), "k|", markersize=16)
        axes.set_title(f"{metric} (| {reference.split()[1]})" if reference else metric, fontsize=10)
        axes.set(xlim=(0, None), ylim=(len(scores) - 0.5, -0.5))
        axes.tick_params(labelleft=axes is chart.axes[0])
    return chart.markdown("Scores beside their floors")
