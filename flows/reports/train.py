"""A training's report: its loss, and a dance that the model makes."""

from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS
from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import MADE, PALE, REAL, Chart, animation, sheet
from syncdance.models.posture import blank
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dancing.formation import in_formation
from syncdance.tasks.dataset.loading import load_model, load_music

_SAMPLE_FRAMES = 30 * FPS
_CURRICULUM = (
    "The task gets harder on the way, so the loss rises as well as falls: the dancers are fed more "
    "of their own output, and the default recipe adds terms a third of the way in."
)


def report_training(model: StoredModel, dataset: StoredDataset) -> None:
    manifest = model.manifest
    facts = {
        "Kind": f"{manifest['kind']}, {manifest['settings']['preset']} preset",
        "Parameters": f"{manifest['parameters']:,}",
        "Dataset": dataset.entry,
        "Fine-tuned from": manifest["parent"],
        "Diverged at step": manifest["diverged_at"],
        "Training": (
            f"{manifest['steps']} steps in {manifest['seconds']:.0f} s on {manifest['device']}"
        ),
        "Weights kept": f"of step {manifest['kept_step']}",
        "Folder": model.entry.workspace.locate(model.entry.folder),
    }
    # Test songs are kept for `evaluate`.
    sources = [row for row in dataset.rows("sources") if row["split"] in ("train", "validation")]
    source = max(sources, key=lambda row: (row["split"] == "validation", min(row["seconds"], 30)))
    generator = load_model(model)
    music = load_music(partial(dataset.artifact, source), generator.hearing)
    unknown = blank(min(len(music), _SAMPLE_FRAMES), min(2, generator.max_dancers))
    joints = in_formation(generator.dance(music, unknown), "landscape")
    publish(
        artifact_key("model", model.entry.name),
        f"Model {model.entry}",
        table(["", ""], [fact for fact in facts.items() if fact[1]]),
        _loss_chart(model),
        "" if manifest["kind"] == "flow" else _CURRICULUM,
        f"## A dance to {escaped(source['song'])}, a {source['split']} song",
        animation(joints, 5 * FPS, "A sample dance"),
        sheet(joints, "Frames from all through the sample dance", rows=1),
    )


def _loss_chart(model: StoredModel) -> str:
    losses = model.losses()
    checked = {
        name: column[np.isfinite(losses["validation_loss"])] for name, column in losses.items()
    }
    chart = Chart(1 + int(np.isfinite(checked["validation_fid"]).any()))
    axes, *others = chart.axes
    trend = uniform_filter1d(losses["loss"], 1 + len(losses["loss"]) // 40)
    axes.plot(losses["step"], losses["loss"], color=PALE, linewidth=0.6)
    axes.plot(losses["step"], trend, color=MADE, label="training")
    if len(checked["step"]):
        axes.plot(checked["step"], checked["validation_loss"], "o-", color=REAL, label="validation")
    axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    axes.legend(frameon=False)
    for axes in others:
        axes.plot(checked["step"], checked["validation_fid"], "o-", color=REAL)
        axes.set(xlabel="step", ylabel="validation FID", xlim=(0, None), ylim=(0, None))
    return chart.markdown("Loss and validation FID")
