"""A training's report: its loss, and a dance that the model makes."""

from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS
from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import MADE, PALE, Chart, animation, sheet
from syncdance.models.posture import decode
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dataset.loading import load_model, load_music


def report_training(model: StoredModel, dataset: StoredDataset) -> None:
    manifest = model.manifest
    facts = {
        "Kind": f"{manifest['kind']}, {manifest['settings']['preset']} preset",
        "Parameters": f"{manifest['parameters']:,}",
        "Dataset": dataset.entry,
        "Training": (
            f"{manifest['steps']} steps in {manifest['seconds']:.0f} s on {manifest['device']}"
        ),
        "Folder": model.entry.workspace.locate(model.entry.folder),
    }
    # Test songs are kept for `evaluate`.
    sources = [row for row in dataset.rows("sources") if row["split"] in ("train", "validation")]
    source = max(sources, key=lambda row: (row["split"] == "validation", min(row["seconds"], 30)))
    music = load_music(dataset.artifact(source, "music"), dataset.artifact(source, "chorus"))
    joints = decode(load_model(model).dance(music))
    publish(
        artifact_key("model", model.entry.name),
        f"Model {model.entry}",
        table(["", ""], facts.items()),
        _loss_chart(model),
        "The task gets harder on the way, so the loss rises as well as falls: the dancers are fed "
        "more of their own output, and the default recipe adds terms a third of the way in.",
        f"## A dance to {escaped(source['song'])}, a {source['split']} song",
        animation(joints, 5 * FPS, "A sample dance"),
        sheet(joints, "Frames from all through the sample dance", rows=1),
    )


def _loss_chart(model: StoredModel) -> str:
    losses, chart = model.losses(), Chart()
    (axes,) = chart.axes
    trend = uniform_filter1d(losses["loss"], 1 + len(losses["loss"]) // 40)
    axes.plot(losses["step"], losses["loss"], color=PALE, linewidth=0.6)
    axes.plot(losses["step"], trend, color=MADE)
    axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    return chart.markdown("Training loss")
