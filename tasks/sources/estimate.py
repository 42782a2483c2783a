"""A dry run: what a build would take, with nothing downloaded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from syncdance.storage.downloads import Downloads
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch, length_of
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Setback, Source

_DOWNLOAD_MB_PER_S = 0.25  # 720p at 2 Mbit/s, for sites that give no size
_ARTIFACT_MB_PER_S = 0.1  # measured on duets and trios


def estimate(
    workspace: Workspace, sources: Sequence[str], settings: SourceSettings
) -> dict[str, Any]:
    rows = [_row(workspace, entry, settings) for entry in expand(workspace, sources, settings)]
    wanted = [row for row in rows if not row["reason"]]
    seconds = sum(row["seconds"] or 0 for row in wanted)
    return {
        "hours": seconds / 3600,
        "download_mb": sum(row["download_mb"] for row in wanted),
        "artifacts_mb": seconds * _ARTIFACT_MB_PER_S,
        "unknown_lengths": sum(row["seconds"] is None for row in wanted),
        "sources": rows,
    }


def _row(workspace: Workspace, entry: Source | Setback, settings: SourceSettings) -> dict[str, Any]:
    status, reason, download_mb = "on disk", None, 0.0
    if isinstance(entry, Setback):
        source, status, reason = entry.source, entry.status, entry.reason
    elif not entry.on_web:
        source, material = entry, fetch(workspace, entry, settings)
        if isinstance(material, Setback):
            return _row(workspace, material, settings)
        source = replace(source, duration_s=length_of(material))
    elif stored := Downloads(workspace).find(entry.address):
        source = replace(entry, **stored[1])
    else:
        source, status = entry, "to download"
        download_mb = (entry.size_bytes or 0) / 1e6 or (entry.duration_s or 0) * _DOWNLOAD_MB_PER_S
    facts = {"source": source.address, "title": source.title, "seconds": source.duration_s}
    return {**facts, "status": status, "reason": reason, "download_mb": download_mb}
