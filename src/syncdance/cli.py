"""The command line. Its options and their help come from the settings dataclasses."""

import json as json_format
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from syncdance import api, printing
from syncdance.errors import NothingUsable, SyncdanceError
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.sources.settings import SourceSettings

app = App(
    name="syncdance",
    help="Dance videos in; a dataset, a trained model and new group dances out.",
    version=lambda: version("syncdance"),
    default_parameter=Parameter(negative=()),
)

Json = Annotated[bool, Parameter(help="Print one JSON object.", show_default=False)]
Finding = Annotated[SourceSettings, Parameter(name="*", group="Sources")]
Shaping = Annotated[DatasetSettings, Parameter(name="*", group="Dataset")]
Training = Annotated[TrainSettings, Parameter(name="*", group="Training")]
Sources = Annotated[
    list[str],
    Parameter(
        help="Videos, folders, addresses, `search:WORDS`, lists, OpenPose folders or .npz files."
    ),
]
Out = Annotated[str, Parameter(help="The file to write: .mp4, .npz or .parquet.")]
Song = Annotated[str, Parameter(help="An audio or video file.")]


@app.command(sort_key=0)
def demo(*, out: Out = "demo.mp4", minutes: float = DEMO_MINUTES, json: Json = False) -> None:
    """Run the whole DAG on generated material, with no network.

    Parameters
    ----------
    minutes
        How long to train.
    """
    _show(api.demo(out, minutes=minutes), printing.run, json)


@app.command(sort_key=1)
def run(
    sources: Sources,
    /,
    *,
    song: Song,
    out: Out,
    name: str = "dance",
    training: Training = TrainSettings(),
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Build, train, evaluate and generate in one flow.

    Parameters
    ----------
    name
        The name of both the dataset and the model.
    """
    options = asdict(finding) | asdict(training)
    _show(api.run(sources, song=song, out=out, name=name, **options), printing.run, json)


@app.command(sort_key=2)
def build(
    sources: Sources,
    /,
    *,
    name: str = "dance",
    dry_run: bool = False,
    settings: Shaping = DatasetSettings(),
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Build a dataset.

    Parameters
    ----------
    name
        The dataset's name. Each build that changes it adds a version.
    dry_run
        Only show titles, hours and disk use.
    """
    try:
        result = api.build(
            sources, name=name, dry_run=dry_run, **asdict(finding), **asdict(settings)
        )
    except NothingUsable as error:
        _show({"minutes": 0, "sources": error.sources}, printing.left_out, json)
        raise
    _show(result, printing.estimate if dry_run else printing.build, json)


@app.command(sort_key=3)
def train(
    dataset: str,
    /,
    *,
    name: str | None = None,
    training: Training = TrainSettings(),
    json: Json = False,
) -> None:
    """Train a model.

    Parameters
    ----------
    dataset
        NAME or NAME@VERSION.
    name
        The model's name; by default the dataset's. Each training adds a version.
    """
    _show(api.train(dataset, name=name, **asdict(training)), printing.train, json)


@app.command(sort_key=4)
def evaluate(models: list[str], /, *, json: Json = False) -> None:
    """Score models on their dataset's test split, side by side.

    Parameters
    ----------
    models
        Each is NAME or NAME@VERSION.
    """
    _show(api.evaluate(models), printing.evaluate, json)


@app.command(sort_key=5)
def generate(
    song: Song,
    /,
    *,
    out: Out,
    model: str | None = None,
    lead: str | None = None,
    dancers: int = 2,
    seed: int = 0,
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Dance to a song.

    Parameters
    ----------
    model
        NAME or NAME@VERSION; by default the one trained last.
    lead
        A source whose lead dancer is kept and given a partner.
    dancers
        How many dance.
    seed
        Picks the opening pose.
    """
    result = api.generate(
        song, out=out, model=model, lead=lead, dancers=dancers, seed=seed, **asdict(finding)
    )
    _show(result, printing.generate, json)


@app.command(sort_key=6)
def pose(
    source: str,
    /,
    *,
    out: Out,
    pose: PoseModel = "lightweight",
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Write one source's tracked, refined dancers, in its own pixels.

    Parameters
    ----------
    source
        A video, an address, an OpenPose folder or an .npz file.
    pose
        The pose network. The original `openpose` is for non-commercial research only.
    """
    _show(api.pose(source, out=out, pose=pose, **asdict(finding)), printing.pose, json)


@app.command(sort_key=7)
def chorus(song: Song, /, *, json: Json = False) -> None:
    """Find a song's chorus."""
    _show(api.chorus(song), printing.chorus, json)


@app.command(sort_key=8)
def serve(*, port: int = 4200) -> None:
    """Serve the Prefect UI, a worker and all deployments, until Ctrl-C.

    Parameters
    ----------
    port
        The port on 127.0.0.1.
    """
    api.serve(port)


@app.command(name="list", sort_key=9)
def list_workspace(*, json: Json = False) -> None:
    """List the workspace's datasets and models."""
    _show(api.list_workspace(), printing.inventory, json)


@app.command(sort_key=10)
def show(name: str, /, *, json: Json = False) -> None:
    """Describe a dataset or a model.

    Parameters
    ----------
    name
        NAME or NAME@VERSION.
    """
    _show(api.show(name), printing.details, json)


def _show(result: api.Result, describe: Callable[[api.Result], None], as_json: bool) -> None:
    if as_json:
        print(json_format.dumps(result))
    else:
        describe(result)


def main() -> None:
    # Prefect's log, tracebacks and all, goes to its UI. The terminal gets progress and one line.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    try:
        app(sys.argv[1:], exit_on_error=False, print_error=False)
    except CycloptsError as error:
        sys.exit(f"syncdance: {' '.join(str(error).split())} See --help.")
    except (SyncdanceError, OSError) as error:
        sys.exit(f"syncdance: {printing.plain(error)}")
