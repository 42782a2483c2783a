"""The whole DAG on material that we make ourselves."""

from typing import Any

from prefect import flow

from syncdance.flows.run import run_stages
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.storage.workspace import Workspace
from syncdance.tasks.building import film_demo
from syncdance.tasks.prefect_task import announce
from syncdance.tasks.sources.settings import SourceSettings


@flow(flow_run_name="demo")
def demo(out: str = "demo.mp4", minutes: float = DEMO_MINUTES) -> dict[str, Any]:
    """Film synthetic dancers, learn from the videos, and dance to a new song. Needs no network.

    Args:
        out: The file to write: .mp4, .gif, .html, .npz, .parquet, .json or .bvh.
        minutes: How long to train.
    """
    training = TrainSettings(minutes=minutes)
    announce("Composing songs and filming dancers")
    material = film_demo(Workspace.current())
    sources, song = [str(material.sources)], str(material.song)
    return run_stages(sources, song, out, "demo", SourceSettings(), training, dancers=5)
