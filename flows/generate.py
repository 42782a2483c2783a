"""A song in, a dance out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.generate import report_dance
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.generate import Request
from syncdance.tasks.learning import generate_dance
from syncdance.tasks.prefect_task import announce


@flow(flow_run_name="generate {out}")
def generate(
    song: str,
    out: str,
    model: str | None = None,
    lead: str | None = None,
    dancers: int = 2,
    seed: int = 0,
) -> dict[str, Any]:
    """Dance to a song.

    Args:
        song: An audio or video file.
        out: The file to write: .mp4, .npz or .parquet.
        model: NAME or NAME@VERSION; by default the one trained last.
        lead: A source whose lead dancer is kept and given a partner.
        dancers: How many dance.
        seed: Picks the opening pose.
    """
    announce(f"Dancing to {song}")
    generated = generate_dance(Workspace.current(), Request(song, out, model, lead, dancers, seed))
    report_dance(generated, song)
    return generated.summary
