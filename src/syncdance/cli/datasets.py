"""`build` and `pose`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Exporting, Finding, Flag, Json, Out, Sources
from syncdance.cli.terminal import MAX_ROWS, as_time, print_table, report, say
from syncdance.errors import NothingUsable
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings

Shaping = Annotated[DatasetSettings, Parameter(name="*", group="Dataset")]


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
        report({"minutes": 0, "sources": error.sources}, _print_left_out, json)
        raise
    report(result, _print_estimate if dry_run else print_build, json)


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
    report(api.pose(source, out=out, pose=pose, **options), _print_pose, json)


def print_build(result: Result) -> None:
    _print_left_out(result)
    splits = ", ".join(
        f"{minutes:.1f} {side}" for side, minutes in result["minutes_by_split"].items()
    )
    say(
        f"Dataset {result['dataset']}: {result['minutes']:.1f} minutes ({splits}) from "
        f"{result['n_sources']['accepted']} of {len(result['sources'])} sources"
    )


def _print_left_out(result: Result) -> None:
    sources = [source for source in result["sources"] if source["status"] != "accepted"]
    for source in sources[:MAX_ROWS]:
        say(f"{source['status']}: {source['source']}: {source['reason']}")
    if len(sources) > MAX_ROWS:
        say(f"… and {len(sources) - MAX_ROWS} more, which --json lists")


def _print_estimate(result: Result) -> None:
    rows = [
        [one["title"] or one["source"], as_time(one["seconds"]), one["reason"] or one["status"]]
        for one in result["sources"]
    ]
    print_table(["Title", "Length", "Plan"], rows)
    say(
        f"{result['hours']:.2f} hours; about {result['download_mb']:.0f} MB to download "
        f"and {result['artifacts_mb']:.0f} MB of artifacts"
    )
    if result["unknown_lengths"]:
        say(f"Not counted: {result['unknown_lengths']} of unknown length")


def _print_pose(result: Result) -> None:
    rows = [
        [t["track"], t["role"], as_time(t["start_s"]), as_time(t["end_s"])]
        for t in result["tracks"]
    ]
    print_table(["Track", "Role", "From", "To"], rows[:MAX_ROWS])
    say(f"Wrote {result['out']}: {len(rows)} tracks, {as_time(result['seconds'])}")
