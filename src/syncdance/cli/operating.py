"""`serve`, and the commands that keep a model up to date."""

from dataclasses import asdict
from typing import Annotated, Any

from cyclopts import Parameter

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Flag, Json
from syncdance.cli.terminal import report, say
from syncdance.models.settings import TrainSettings

Retraining = Annotated[TrainSettings | None, Parameter(name="*", group="Training")]
Retrained = Annotated[str | None, Parameter(help="The model's name; by default the dataset's.")]
FineTune = Annotated[Flag, Parameter(help="Start from the champion, not from nothing.")]
Notify = Annotated[
    str | None,
    Parameter(help="A Prefect notification block, TYPE/NAME, for promotions and failures."),
]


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
    report(result, _print_retrain, json)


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
    report(result, _print_schedule, json)


def promote(model: str, /, *, json: Json = False) -> None:
    """Make a model the champion.

    Parameters
    ----------
    model
        NAME@VERSION.
    """
    report(api.promote(model), _print_champion, json)


def rollback(name: str | None = None, /, *, json: Json = False) -> None:
    """Give the title back to the champion before.

    Parameters
    ----------
    name
        The model's name; by default that of the one in use.
    """
    report(api.rollback(name), _print_champion, json)


def _print_retrain(result: Result) -> None:
    say(f"{result['outcome'].capitalize()}: {result['reason']}")
    _print_champion(result)


def _print_schedule(result: Result) -> None:
    if not result["when"]:
        say(f"{result['name']} is not retrained by itself.")
        return
    when = " and ".join(result["when"])
    say(f"{result['name']} is retrained {when}, while `syncdance serve` runs.")


def _print_champion(result: Result) -> None:
    say(f"The champion is {result['champion']}.")
