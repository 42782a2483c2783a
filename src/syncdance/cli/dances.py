"""`demo`, `run` and `generate`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from syncdance import api
from syncdance.api import Result
from syncdance.cli.datasets import print_build
from syncdance.cli.learning import print_train
from syncdance.cli.options import Exporting, Finding, Json, Out, Song, Sources, Training
from syncdance.cli.terminal import as_time, print_titled, report, say
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.printing import headline_scores
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings

Dancing = Annotated[DanceSettings, Parameter(name="*", group="Dance")]


def demo(*, out: Out = "demo.mp4", minutes: float = DEMO_MINUTES, json: Json = False) -> None:
    """Run the whole DAG on generated material, with no network.

    Parameters
    ----------
    minutes
        How long to train.
    """
    report(api.demo(out, minutes=minutes), _print_run, json)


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
    report(api.run(sources, song=song, out=out, name=name, **options), _print_run, json)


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
    report(api.generate(song, out=out, model=model, **options), _print_generate, json)


def _print_run(result: Result) -> None:
    print_build(result["build"])
    print_train(result["train"])
    print_titled([headline_scores(result["evaluate"])])
    _print_generate(result["generate"])
    say("`syncdance serve` shows the reports.")


def _print_generate(result: Result) -> None:
    say(
        f"Wrote {', '.join(result['files'])}: {result['dancers']} dancing, "
        f"{as_time(result['seconds'])}, by {result['model']}"
    )
