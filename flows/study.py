"""Models in, a blinded viewer study out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.study import report_study
from syncdance.storage.workspace import Workspace
from syncdance.tasks.prefect_task import announce
from syncdance.tasks.studying import make_study


@flow(flow_run_name="study {out}")
def study(models: list[str], out: str, clips: int = 3, seed: int = 0) -> dict[str, Any]:
    """Write a viewer study of models as one page, on their dataset's test songs.

    Args:
        models: Each is NAME or NAME@VERSION.
        out: The .html file to write.
        clips: How many 10 s clips each condition shows.
        seed: Picks the clips and their dances.
    """
    announce(f"Making a study of {', '.join(models)}")
    result = make_study(Workspace.current(), models, out, clips, seed)
    report_study(result)
    return result
