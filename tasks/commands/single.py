"""One song or one source taken through its stages, with the same artifacts as a build."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syncdance.errors import SyncdanceError, UnreachableSource, UnusableSource, require
from syncdance.storage.detectors import DEFAULT_DETECTOR
from syncdance.storage.workspace import Workspace
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.local import input_file
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Setback
from syncdance.tasks.stages.plan import Plan, plan_song
from syncdance.tasks.stages.steps import complete


def hear_song(workspace: Workspace, song: Path, detector: str = DEFAULT_DETECTOR) -> Plan:
    with _naming(song):
        plan = plan_song(workspace, input_file(workspace, song), detector)
        complete(plan.steps)
    return plan


def fetch_one(workspace: Workspace, source: str, finding: SourceSettings) -> Material:
    found = expand(workspace, [source], finding)
    require(len(found) == 1, f"{source} holds {len(found)} sources; name one of them")
    material = found[0] if isinstance(found[0], Setback) else fetch(workspace, found[0], finding)
    if isinstance(material, Setback):
        raise SyncdanceError(f"cannot use {source}: {material.reason}")
    return material


def watch_source(workspace: Workspace, material: Material, network: PoseModel, fps: float) -> Plan:
    plan = Plan(workspace)
    plan.add_motion(material, network, fps)
    with _naming(material.source.address):
        complete(plan.steps)
    return plan


@contextmanager
def _naming(source: object) -> Iterator[None]:
    try:
        yield
    except (UnusableSource, UnreachableSource) as error:
        raise SyncdanceError(f"cannot use {source}: {error}") from error
