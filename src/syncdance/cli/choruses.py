"""`chorus` and `train-chorus`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Json, Song
from syncdance.cli.terminal import as_time, print_table, report, say
from syncdance.models.chorus.settings import ChorusSettings

Detecting = Annotated[ChorusSettings, Parameter(name="*", group="Training")]


def chorus(song: Song, /, *, detector: str | None = None, json: Json = False) -> None:
    """Find a song's chorus.

    Parameters
    ----------
    detector
        `sa-conv` (the default), `repetition`, or NAME or NAME@VERSION from `train-chorus`.
    """
    report(api.chorus(song, detector=detector), _print_chorus, json)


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
    report(api.train_chorus(labels, name=name, **asdict(settings)), _print_train_chorus, json)


def _print_chorus(result: Result) -> None:
    for start, end in result["spans"]:
        say(f"{as_time(start)} to {as_time(end)}")
    if not result["spans"]:
        say("No chorus found.")


def _print_train_chorus(result: Result) -> None:
    say(f"Detector {result['detector']}: {result['n_songs']} songs, {result['n_folds']} folds")
    print_table(*result["table"])
