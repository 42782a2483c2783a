"""The command line. Its options and their help come from the settings dataclasses."""

import json as json_format
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.metadata import version
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from syncdance import api, printing
from syncdance.errors import NothingUsable, SyncdanceError
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.experiments.settings import Budget, Experiment
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings

app = App(
    name="syncdance",
    help="Dance videos in; a dataset, a trained model and new group dances out.",
    version=lambda: version("syncdance"),
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
)

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Json = Annotated[Flag, Parameter(help="Print one JSON object.")]
Finding = Annotated[SourceSettings, Parameter(name="*", group="Sources")]
Shaping = Annotated[DatasetSettings, Parameter(name="*", group="Dataset")]
Training = Annotated[TrainSettings, Parameter(name="*", group="Training")]
Detecting = Annotated[ChorusSettings, Parameter(name="*", group="Training")]
Retraining = Annotated[TrainSettings | None, Parameter(name="*", group="Training")]
Budgeting = Annotated[Budget, Parameter(name="*", group="Training")]
Dancing = Annotated[DanceSettings, Parameter(name="*", group="Dance")]
Exporting = Annotated[ExportSettings, Parameter(name="*", group="Export")]
Dataset = Annotated[str, Parameter(help="NAME or NAME@VERSION.")]
Retrained = Annotated[str | None, Parameter(help="The model's name; by default the dataset's.")]
FineTune = Annotated[Flag, Parameter(help="Start from the champion, not from nothing.")]
Notify = Annotated[
    str | None,
    Parameter(help="A Prefect notification block, TYPE/NAME, for promotions and failures."),
]
Sources = Annotated[
    list[str],
    Parameter(
        help="Videos, folders, addresses, `search:WORDS`, lists, OpenPose folders or .npz files."
    ),
]
Out = Annotated[
    str, Parameter(help="The file to write: .mp4, .gif, .html, .npz, .parquet, .json or .bvh.")
]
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
    dancers: int | None = None,
    training: Training = TrainSettings(),
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Build, train, evaluate and generate in one flow.

    Parameters
    ----------
    name
        The name of both the dataset and the model.
    dancers
        How many dance; by default 2.
    """
    options = {"dancers": dancers} | asdict(finding) | asdict(training)
    _show(api.run(sources, song=song, out=out, name=name, **options), printing.run, json)


@app.command(sort_key=2)
def build(
    sources: Sources,
    /,
    *,
    name: str = "dance",
    dry_run: Flag = False,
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
    dataset: Dataset,
    /,
    *,
    name: str | None = None,
    training: Training = TrainSettings(),
    json: Json = False,
) -> None:
    """Train a model. The same command resumes a training that was stopped.

    Parameters
    ----------
    name
        The model's name; by default the dataset's. Each training adds a version.
    """
    # Under torchrun, only the first process has a result.
    if result := api.train(dataset, name=name, **asdict(training)):
        _show(result, printing.train, json)


@app.command(sort_key=4)
def evaluate(models: list[str], /, *, dataset: str | None = None, json: Json = False) -> None:
    """Score models on their dataset's test split, side by side.

    Parameters
    ----------
    models
        Each is NAME, NAME@VERSION, or a folder with a keypoints file for each test song.
    dataset
        Score on this one instead. A folder needs it, unless a model is named too.
    """
    _show(api.evaluate(models, dataset=dataset), printing.evaluate, json)


@app.command(sort_key=5)
def generate(
    song: Song,
    /,
    *,
    out: Out,
    model: str | None = None,
    dancing: Dancing = DanceSettings(),
    exporting: Exporting = ExportSettings(),
    finding: Finding = SourceSettings(),
    json: Json = False,
) -> None:
    """Dance to a song, partner a real dancer, or edit a dance.

    Parameters
    ----------
    model
        NAME or NAME@VERSION; by default the champion, or else the one trained last.
    """
    options = asdict(dancing) | asdict(exporting) | asdict(finding)
    _show(api.generate(song, out=out, model=model, **options), printing.generate, json)


@app.command(sort_key=6)
def pose(
    source: str,
    /,
    *,
    out: Out,
    pose: PoseModel = "lightweight",
    exporting: Exporting = ExportSettings(),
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
    options = asdict(exporting) | asdict(finding)
    _show(api.pose(source, out=out, pose=pose, **options), printing.pose, json)


@app.command(sort_key=7)
def chorus(song: Song, /, *, detector: str | None = None, json: Json = False) -> None:
    """Find a song's chorus.

    Parameters
    ----------
    detector
        `sa-conv` (the default), `repetition`, or NAME or NAME@VERSION from `train-chorus`.
    """
    _show(api.chorus(song, detector=detector), printing.chorus, json)


@app.command(sort_key=8)
def train_chorus(
    labels: str,
    /,
    *,
    name: str = "chorus",
    settings: Detecting = ChorusSettings(),
    json: Json = False,
) -> None:
    """Train a chorus detector, and score it on held-out artists.

    Parameters
    ----------
    labels
        A CSV file with the columns song, start_s and end_s, and optionally artist.
    name
        The detector's name. Each training adds a version.
    """
    _show(api.train_chorus(labels, name=name, **asdict(settings)), printing.train_chorus, json)


@app.command(sort_key=9)
def experiment(
    dataset: Dataset,
    /,
    *,
    only: Annotated[tuple[Experiment, ...], Parameter(consume_multiple=True)] = (),
    others: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    budget: Budgeting = Budget(),
    json: Json = False,
) -> None:
    """Make the papers' tables on a dataset.

    Parameters
    ----------
    only
        `duet` is Kim and Lee's table 1, `chorus` their ablation, `skip` Yalta's tables.
    others
        Folders of other systems' dances to the test songs, for table 1.
    """
    result = api.experiment(dataset, only=only, others=others, **asdict(budget))
    _show(result, printing.experiment, json)


@app.command(sort_key=10)
def study(
    models: list[str], /, *, out: str, clips: int = 3, seed: int = 0, json: Json = False
) -> None:
    """Write a blinded viewer study of models as one page.

    Parameters
    ----------
    models
        Each is NAME or NAME@VERSION.
    out
        The .html file to write.
    clips
        How many 10 s clips each condition shows.
    seed
        Picks the clips and their dances.
    """
    _show(api.study(models, out=out, clips=clips, seed=seed), printing.study, json)


@app.command(sort_key=11)
def tally(answers: list[str], /, *, study: str | None = None, json: Json = False) -> None:
    """Summarise the answers to a viewer study.

    Parameters
    ----------
    answers
        The files that viewers saved, or folders of them.
    study
        The study's id; by default the one that most viewers answered.
    """
    _show(api.tally(answers, study=study), printing.tally, json)


@app.command(sort_key=12)
def serve(*, port: int = 4200, host: str = "127.0.0.1") -> None:
    """Serve the Prefect UI, a worker and all deployments, until Ctrl-C.

    Parameters
    ----------
    port
        The port to listen on.
    host
        The address to listen on. Beyond loopback it needs SYNCDANCE_PASSWORD.
    """
    api.serve(port, host)


@app.command(sort_key=13)
def retrain(
    dataset: str,
    /,
    *,
    name: Retrained = None,
    fine_tune: FineTune = False,
    notify: Notify = None,
    training: Retraining = None,
    json: Json = False,
) -> None:
    """Refresh a dataset; if it changed, train a challenger and promote it if it is better.

    Without training options, the challenger is trained as the champion was.

    Parameters
    ----------
    dataset
        The dataset's name.
    """
    options = asdict(training) if training else {}
    result = api.retrain(dataset, name=name, fine_tune=fine_tune, notify=notify, **options)
    _show(result, printing.retrain, json)


@app.command(sort_key=14)
def schedule(
    dataset: str,
    /,
    *,
    every: str | None = None,
    cron: str | None = None,
    on_new_version: Flag = False,
    off: Flag = False,
    name: Retrained = None,
    fine_tune: FineTune = False,
    notify: Notify = None,
    training: Retraining = None,
    json: Json = False,
) -> None:
    """Say when `retrain` runs by itself, in place of what was said before.

    Parameters
    ----------
    dataset
        The dataset's name.
    every
        An interval, such as 6h or 1d.
    cron
        A cron line in this machine's time zone, such as "0 3 * * *".
    on_new_version
        Whenever a build gives the dataset a new version.
    off
        Never.
    """
    options: dict[str, Any] = {"name": name, "fine_tune": fine_tune, "notify": notify}
    options |= asdict(training) if training else {}
    result = api.schedule(
        dataset, every=every, cron=cron, on_new_version=on_new_version, off=off, **options
    )
    _show(result, printing.schedule, json)


@app.command(sort_key=15)
def promote(model: str, /, *, json: Json = False) -> None:
    """Make a model the champion.

    Parameters
    ----------
    model
        NAME@VERSION.
    """
    _show(api.promote(model), printing.champion, json)


@app.command(sort_key=16)
def rollback(name: str | None = None, /, *, json: Json = False) -> None:
    """Give the title back to the champion before.

    Parameters
    ----------
    name
        The model's name; by default that of the one in use.
    """
    _show(api.rollback(name), printing.champion, json)


@app.command(sort_key=21)
def clean(*, videos: Flag = False, delete: Flag = False, json: Json = False) -> None:
    """Show what no dataset or model refers to, and is more than a day old.

    Parameters
    ----------
    videos
        Also downloaded videos whose poses are stored.
    delete
        Delete it.
    """
    _show(api.clean(videos=videos, delete=delete), printing.clean, json)


@app.command(name="list", sort_key=19)
def list_workspace(*, json: Json = False) -> None:
    """List the workspace's datasets and models."""
    _show(api.list_workspace(), printing.inventory, json)


@app.command(sort_key=20)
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
