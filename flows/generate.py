"""A song in, a dance out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.generate import report_dance
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.generate import Generated, Request
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.learning import generate_dance
from syncdance.tasks.prefect_task import announce
from syncdance.tasks.render.settings import ExportSettings


@flow(flow_run_name="generate {out}")
def generate(
    song: str,
    out: str,
    model: str | None = None,
    dancing: DanceSettings = DanceSettings(),
    exporting: ExportSettings = ExportSettings(),
) -> dict[str, Any]:
    """Dance to a song.

    Args:
        song: An audio or video file.
        out: The file to write: .mp4, .gif, .html, .npz, .parquet, .json or .bvh.
        model: NAME or NAME@VERSION; by default the champion, or else the one trained last.
        dancing: What to dance.
        exporting: How to write it.
    """
    return generated_dance(Request(song, out, model, dancing, exporting)).summary


def generated_dance(request: Request) -> Generated:
    announce(f"Dancing to {request.song}")
    generated = generate_dance(Workspace.current(), request)
    report_dance(generated, request.song)
    return generated
