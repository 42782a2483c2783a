"""A function for each command. Each returns what its command prints with `--json`.

Options are the command's, with underscores: `train("kpop", name="duet", minutes=5)`.
Imports are late, so that `--help` is quick and a user's mistake is caught before Prefect starts.
"""

import os
from collections.abc import Sequence
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from syncdance.errors import require
from syncdance.imports import require_opencv
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.orchestration import run_flow
from syncdance.storage.catalog import Catalog, checked_name
from syncdance.storage.champions import Champions, find_model
from syncdance.storage.detectors import checked_detector_name, pinned
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.inventory import details, inventory, model_or_folder
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.experiments.settings import Budget, Experiment
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.names import check_names, existing_file
from syncdance.tasks.sources.settings import SourceSettings

Location = str | PathLike[str]
Result = dict[str, Any]


def demo(out: Location = "demo.mp4", *, minutes: float = DEMO_MINUTES) -> Result:
    """Run the whole DAG on synthetic material, training for `minutes`."""
    TrainSettings(minutes=minutes)  # checks them
    destination = check_destination(out)
    return run_flow("demo", str(destination), minutes)


def run(
    sources: Location | Sequence[Location],
    *,
    song: Location,
    out: Location,
    name: str = "dance",
    dancers: int | None = None,
    **options: Any,
) -> Result:
    """Build a dataset, train and evaluate a model, and dance to `song`."""
    named = _strings(sources)
    finding, training = _settings(options, SourceSettings, TrainSettings)
    check_names(named)
    music = existing_file(song)
    destination = check_destination(out, inputs=[music, *named])
    name = checked_name(name)
    return run_flow("run", named, str(music), str(destination), name, finding, training, dancers)


def build(
    sources: Location | Sequence[Location],
    *,
    name: str = "dance",
    dry_run: bool = False,
    **options: Any,
) -> Result:
    """Build a dataset or, in a dry run, say what that would take."""
    named = _strings(sources)
    finding, settings = _settings(options, SourceSettings, DatasetSettings)
    check_names(named)
    name = checked_name(name)
    pinned(Workspace.current(), settings.detector)
    if dry_run:
        require_opencv()
        from syncdance.tasks.sources.estimate import estimate

        return estimate(Workspace.current(), named, finding)
    return run_flow("build", named, name, finding, settings)


def train(dataset: str, *, name: str | None = None, **options: Any) -> Result:
    """Train a model on `dataset`, and store it as `name` or else under the dataset's name."""
    (settings,) = _settings(options, TrainSettings)
    entry = Catalog(Workspace.current(), "dataset").find(dataset)
    name = checked_name(name or entry.name)
    if settings.start_from:
        find_model(entry.workspace, settings.start_from)
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        require_opencv()
        from syncdance.tasks.commands.train import assist

        assist(entry, settings)
        return {}
    return run_flow("train", str(entry), name, settings)


def evaluate(models: Location | Sequence[Location], *, dataset: str | None = None) -> Result:
    """Score each model, or folder of dances, on its dataset's test split or on `dataset`'s."""
    found = [str(model_or_folder(Workspace.current(), model)) for model in _strings(models)]
    if dataset:
        Catalog(Workspace.current(), "dataset").find(dataset)
    return run_flow("evaluate", found, dataset)


def generate(song: Location, *, out: Location, model: str | None = None, **options: Any) -> Result:
    """Dance to `song`. The suffix of `out` picks the format."""
    dancing, exporting, finding = _settings(options, DanceSettings, ExportSettings, SourceSettings)
    require_opencv()
    from syncdance.tasks.commands.generate import Request, generate_dance

    request = Request(fspath(song), fspath(out), model, dancing, exporting, finding)
    return generate_dance(Workspace.current(), request).summary


def pose(
    source: Location, *, out: Location, pose: PoseModel = "lightweight", **options: Any
) -> Result:
    """Write one source's tracked, refined dancers. The suffix of `out` picks the format."""
    exporting, finding = _settings(options, ExportSettings, SourceSettings)
    require_opencv()
    from syncdance.tasks.commands.pose import export_poses

    return export_poses(Workspace.current(), fspath(source), fspath(out), pose, finding, exporting)


def chorus(song: Location, *, detector: str | None = None) -> Result:
    """A song's chorus: `spans` in seconds, and a `curve` with one value a second."""
    require_opencv()
    from syncdance.tasks.commands.chorus import find_chorus

    return find_chorus(Workspace.current(), existing_file(song), detector)


def train_chorus(labels: Location, *, name: str = "chorus", **options: Any) -> Result:
    """Train a chorus detector on a CSV file of spans, and score it on held-out artists."""
    from syncdance.tasks.chorus.labels import read_labels

    (settings,) = _settings(options, ChorusSettings)
    name, table = checked_detector_name(name), existing_file(labels)
    read_labels(table)
    return run_flow("train_chorus", str(table), name, settings)


def experiment(
    dataset: str,
    *,
    only: Sequence[Experiment] = (),
    others: Location | Sequence[Location] = (),
    **options: Any,
) -> Result:
    """Make the papers' tables on `dataset`, with the folders `others` in table 1."""
    (budget,) = _settings(options, Budget)
    entry = Catalog(Workspace.current(), "dataset").find(dataset)
    folders = [str(model_or_folder(entry.workspace, other)) for other in _strings(others)]
    return run_flow("experiment", str(entry), list(only), folders, budget)


def study(models: str | Sequence[str], *, out: Location, clips: int = 3, seed: int = 0) -> Result:
    """Write a blinded viewer study of `models` as one page."""
    require_opencv()
    from syncdance.tasks.study.lineup import check_request

    stored, page = check_request(Workspace.current(), _strings(models), fspath(out), clips, seed)
    return run_flow("study", [str(one.entry) for one in stored], str(page), clips, seed)


def tally(answers: Location | Sequence[Location], *, study: str | None = None) -> Result:
    """Summarise the answer files that a study's viewers saved."""
    from syncdance.tasks.study.tally import tally

    return tally(Workspace.current(), _strings(answers), study)


def retrain(
    dataset: str,
    *,
    name: str | None = None,
    fine_tune: bool = False,
    notify: str | None = None,
    **options: Any,
) -> Result:
    """Refresh `dataset` and, if it changed, let a challenger meet the champion of `name`.

    Without training options, the challenger is trained as the champion was.
    """
    return run_flow("retrain", **_retraining(dataset, name, fine_tune, notify, options))


def schedule(
    dataset: str,
    *,
    every: str | None = None,
    cron: str | None = None,
    on_new_version: bool = False,
    off: bool = False,
    name: str | None = None,
    fine_tune: bool = False,
    notify: str | None = None,
    **options: Any,
) -> Result:
    """Say when `retrain` runs by itself for the model `name`, in place of what was said before."""
    times = {
        f"every {every}": every,
        f"at {cron}": cron,
        f"at each new version of {dataset}": on_new_version,
    }
    when = [words for words, is_given in times.items() if is_given]
    require(bool(when) != off, "give --every, --cron or --on-new-version, or else --off")
    parameters = _retraining(dataset, name, fine_tune, notify, options)
    from syncdance import schedules

    name = parameters["name"]
    schedules.set_schedule(name, parameters, cron=cron, every=every)
    schedules.set_trigger(name, parameters, dataset=dataset if on_new_version else None)
    return {"name": name, "when": when}


def promote(model: str) -> Result:
    """Make `NAME@VERSION` the champion."""
    require("@" in model, f"say which version to promote, as in {model}@2")
    entry = Catalog(Workspace.current(), "model").find(model)
    champions = Champions(entry.workspace, entry.name)
    champions.adopt()
    champions.promote(entry, "it was promoted by hand")
    return {"champion": str(entry)}


def rollback(name: str | None = None) -> Result:
    """Give the title of `name`, or of the model in use, back to the champion before."""
    in_use = find_model(Workspace.current(), name)
    champions = Champions(in_use.workspace, in_use.name)
    champions.roll_back()
    return {"champion": str(champions.current())}


def clean(*, videos: bool = False, delete: bool = False) -> Result:
    """Find what nothing refers to, and `videos` whose poses are stored; `delete` it if told."""
    from syncdance.tasks.commands.clean import clean

    return clean(Workspace.current(), videos, delete)


def serve(port: int = 4200, host: str = "127.0.0.1") -> None:
    """Serve the Prefect UI, a worker and all deployments, until interrupted."""
    from syncdance.service import serve

    serve(Workspace.current(), port, host)


def list_workspace() -> Result:
    """Every version of every dataset and model."""
    return inventory(Workspace.current())


def show(name: str) -> Result:
    """The dataset or model `NAME` or `NAME@VERSION`; both, if they share the name."""
    return details(Workspace.current(), name)


def _retraining(
    dataset: str, name: str | None, fine_tune: bool, notify: str | None, options: dict[str, Any]
) -> dict[str, Any]:
    """The parameters of the flow."""
    require("@" not in dataset, f"name the dataset without a version, not {dataset}")
    dataset = Catalog(Workspace.current(), "dataset").find(dataset).name
    return {
        "dataset": dataset,
        "name": checked_name(name or dataset),
        "fine_tune": fine_tune,
        "notify": notify,
        "settings": _settings(options, TrainSettings)[0] if options else None,
    }


def _strings(given: Location | Sequence[Location]) -> list[str]:
    return [fspath(one) for one in ([given] if isinstance(given, str | PathLike) else given)]


def _settings(options: dict[str, Any], *kinds: type) -> list[Any]:
    """An instance of each of the settings dataclasses `kinds`, from the options that it has."""
    rest = {
        name: str(value) if isinstance(value, Path) else value for name, value in options.items()
    }
    made = [
        kind(**{f.name: rest.pop(f.name) for f in fields(kind) if f.name in rest}) for kind in kinds
    ]
    if rest:
        raise TypeError(f"unknown option: {', '.join(rest)}")
    return made
