"""A function for each command. Each returns what its command prints with `--json`.

Options are the command's, with underscores: `train("kpop", name="duet", minutes=5)`.
Imports are late, so that `--help` is quick and a user's mistake is caught before Prefect starts.
"""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from syncdance.imports import require_opencv
from syncdance.models.settings import DEMO_MINUTES, TrainSettings
from syncdance.orchestration import orchestrated
from syncdance.storage.catalog import Catalog, checked_name
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.sources.names import check_names, existing_file
from syncdance.tasks.sources.settings import SourceSettings

Location = str | PathLike[str]
Result = dict[str, Any]


def demo(out: Location = "demo.mp4", *, minutes: float = DEMO_MINUTES) -> Result:
    """Run the whole DAG on synthetic material, training for `minutes`."""
    TrainSettings(minutes=minutes)
    destination = check_destination(out)
    require_opencv()
    with orchestrated():
        from syncdance.flows import demo

        return demo.demo(str(destination), minutes)


def run(
    sources: Location | Sequence[Location],
    *,
    song: Location,
    out: Location,
    name: str = "dance",
    **options: Any,
) -> Result:
    """Build a dataset, train and evaluate a model, and dance to `song`."""
    named = _strings(sources)
    finding, training = _settings(options, SourceSettings, TrainSettings)
    check_names(named)
    music = existing_file(song)
    destination = check_destination(out, inputs=[music, *named])
    name = checked_name(name)
    require_opencv()
    with orchestrated():
        from syncdance.flows import run

        return run.run(named, str(music), str(destination), name, finding, training)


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
    require_opencv()
    if dry_run:
        from syncdance.tasks.sources.estimate import estimate

        return estimate(Workspace.current(), named, finding)
    with orchestrated():
        from syncdance.flows import build

        return build.build(named, name, finding, settings)


def train(dataset: str, *, name: str | None = None, **options: Any) -> Result:
    """Train a model on `dataset`, and store it as `name` or else under the dataset's name."""
    (settings,) = _settings(options, TrainSettings)
    entry = Catalog(Workspace.current(), "dataset").find(dataset)
    name = checked_name(name or entry.name)
    require_opencv()
    with orchestrated():
        from syncdance.flows import train

        return train.train(str(entry), name, settings)


def evaluate(models: str | Sequence[str]) -> Result:
    """Score each of `models` on its dataset's test split."""
    catalog = Catalog(Workspace.current(), "model")
    entries = [str(catalog.find(model)) for model in _strings(models)]
    require_opencv()
    with orchestrated():
        from syncdance.flows import evaluate

        return evaluate.evaluate(entries)


def generate(
    song: Location,
    *,
    out: Location,
    model: str | None = None,
    lead: Location | None = None,
    dancers: int = 2,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Dance to `song`, or partner the dancer in `lead`. The suffix of `out` picks the format."""
    (finding,) = _settings(options, SourceSettings)
    require_opencv()
    from syncdance.tasks.commands.generate import Request, generate_dance

    request = Request(
        fspath(song), fspath(out), model, fspath(lead) if lead else None, dancers, seed
    )
    return generate_dance(Workspace.current(), request, finding).summary


def pose(
    source: Location, *, out: Location, pose: PoseModel = "lightweight", **options: Any
) -> Result:
    """Write one source's tracked, refined dancers. The suffix of `out` picks the format."""
    (finding,) = _settings(options, SourceSettings)
    require_opencv()
    from syncdance.tasks.commands.pose import export_poses

    return export_poses(Workspace.current(), fspath(source), fspath(out), pose, finding)


def chorus(song: Location) -> Result:
    """A song's chorus: `spans` in seconds, and a `curve` with one value a second."""
    require_opencv()
    from syncdance.tasks.commands.chorus import find_chorus

    return find_chorus(Workspace.current(), existing_file(song))


def serve(port: int = 4200) -> None:
    """Serve the Prefect UI, a worker and all deployments, until interrupted."""
    from syncdance.service import serve

    serve(Workspace.current(), port)


def list_workspace() -> Result:
    """Every version of every dataset and model."""
    from syncdance.tasks.commands.inventory import inventory

    return inventory(Workspace.current())


def show(name: str) -> Result:
    """The dataset or model `NAME` or `NAME@VERSION`; both, if they share the name."""
    from syncdance.tasks.commands.inventory import details

    return details(Workspace.current(), name)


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
