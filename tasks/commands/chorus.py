"""`chorus`: a song's chorus as spans, and its score in each second."""

from pathlib import Path
from typing import Any

from syncdance.clock import runs
from syncdance.storage.detectors import pinned
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import hear_song


def find_chorus(workspace: Workspace, song: Path, detector: str | None = None) -> dict[str, Any]:
    detector = pinned(workspace, detector)
    plan = hear_song(workspace, song, detector)
    chorus, end_s = plan["chorus"].read(), plan["music"].notes()["seconds"]
    spans = [[float(start), min(float(stop), end_s)] for start, stop in runs(chorus["is_chorus"])]
    return {
        "detector": detector,
        "spans": spans,
        "curve": chorus["score"].astype(float).round(4).tolist(),
    }
