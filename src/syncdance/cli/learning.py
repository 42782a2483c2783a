"""`train`, `evaluate` and `experiment`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Dataset, Json, Training
from syncdance.cli.terminal import as_time, print_titled, report, say
from syncdance.models.settings import TrainSettings
from syncdance.printing import score_tables
from syncdance.tasks.experiments.settings import Budget, Experiment

Budgeting = Annotated[Budget, Parameter(name="*", group="Training")]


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
        report(result, print_train, json)


def evaluate(models: list[str], /, *, dataset: str | None = None, json: Json = False) -> None:
    """Score models on their dataset's test split, side by side.

    Parameters
    ----------
    models
        Each is NAME, NAME@VERSION, or a folder with a keypoints file for each test song.
    dataset
        Score on this one instead. A folder needs it, unless a model is named too.
    """
    report(api.evaluate(models, dataset=dataset), _print_evaluate, json)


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
    report(result, _print_experiment, json)


def print_train(result: Result) -> None:
    say(
        f"Model {result['model']}: {result['kind']}, {result['steps']} steps on "
        f"{result['dataset']} in {as_time(result['seconds'])}"
    )
    if result["in_use"] != result["model"]:
        say(f"{result['in_use']} stays in use until `syncdance promote {result['model']}`.")


def _print_evaluate(result: Result) -> None:
    print_titled(score_tables(result))


def _print_experiment(result: Result) -> None:
    print_titled(result["tables"])
