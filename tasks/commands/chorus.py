"""`chorus`."""

from pathlib import Path
from typing import Any

from syncdance.storage.detectors import pinned
from syncdance.storage.workspace import Workspace
from syncdance.tasks.chorus.curves import chorus_spans
from syncdance.tasks.commands.single import hear_song


def find_chorus(workspace: Workspace, song: Path, detector: str | None = None) -> dict[str, Any]:
    detector = pinned(workspace, detector)
    plan = hear_song(workspace, song, detector)
    chorus = plan["chorus"].read()
    spans = chorus_spans(chorus["is_chorus"], plan["music"].notes()["seconds"])
    return {
        "detector": detector,
        "spans": [list(span) for span in spans],
        "curve": chorus["score"].astype(float).round(4).tolist(),
    }
