"""The whole DAG: videos and a song in, a dance out."""

from typing import Any

from prefect import flow

from syncdance.flows.build import build
from syncdance.flows.evaluate import evaluate
from syncdance.flows.generate import generated_dance
from syncdance.flows.reports.run import report_run
from syncdance.flows.train import train
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.generate import Request, check_ability
from syncdance.tasks.commands.single import hear_song
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.sources.names import existing_file
from syncdance.tasks.sources.settings import SourceSettings


@flow(flow_run_name="run {name}")
def run(
    sources: list[str],
    song: str,
    out: str,
    name: str = "dance",
    finding: SourceSettings = SourceSettings(),
    training: TrainSettings = TrainSettings(),
    dancers: int | None = None,
) -> dict[str, Any]:
    """Build, train, evaluate and generate.

    Args:
        sources: Videos, folders, addresses, `search:WORDS`, lists, OpenPose folders or .npz files.
        song: An audio or video file to dance to.
        out: The file to write: .mp4, .gif, .html, .npz, .parquet, .json or .bvh.
        name: The name of both the dataset and the model.
        finding: Which sources to take, and how.
        training: How to train.
        dancers: How many dance; by default 2.
    """
    # A bad song or destination should not cost a build and a training first.
    check_destination(out, [song, *sources])
    if not training.start_from:
        check_ability(GENERATORS[training.model], DanceSettings(dancers=dancers), training.model)
    hear_song(Workspace.current(), existing_file(song))
    return run_stages(sources, song, out, name, finding, training, dancers)


def run_stages(
    sources: list[str],
    song: str,
    out: str,
    name: str,
    finding: SourceSettings,
    training: TrainSettings,
    dancers: int | None,
) -> dict[str, Any]:
    built = build(sources, name, finding)
    trained = train(built["dataset"], name, training)
    scores = evaluate([trained["model"]])
    dancing = DanceSettings(dancers=dancers, seed=training.seed)
    generated = generated_dance(Request(song, out, trained["model"], dancing))
    result = {"build": built, "train": trained, "evaluate": scores, "generate": generated.summary}
    report_run(result, song, generated)
    return result
