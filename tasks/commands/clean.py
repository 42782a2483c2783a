"""`clean`: what no dataset or model refers to."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from syncdance.storage.atomic import is_draft
from syncdance.storage.catalog import Catalog
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import StoredFile, Workspace

_ROOMS = ("artifacts", "checkpoints", "datasets", "detectors", "downloads/videos", "models")
_POSED = "downloaded videos whose poses are stored"
_MAY_BE_IN_USE = timedelta(days=1)  # a run that is going on has no manifest yet


def clean(workspace: Workspace, videos: bool, delete: bool) -> dict[str, Any]:
    """Datasets, models and users' own files are never touched."""
    unused: dict[str, list[StoredFile]] = defaultdict(list)
    references = _References(workspace)
    for file in (file for room in _ROOMS for file in workspace.files_in(room)):
        kind = references.unused_as(PurePosixPath(file.place), videos)
        if kind and (kind == _POSED or file.modified < datetime.now(UTC) - _MAY_BE_IN_USE):
            unused[kind].append(file)
    if delete:
        workspace.for_each(
            workspace.remove, [one.place for files in unused.values() for one in files]
        )
    totals = {
        kind: {"files": len(files), "bytes": sum(file.size for file in files)}
        for kind, files in unused.items()
    }
    return {"deleted": delete, "unused": totals}


class _References:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._keys: set[str] = set()
        self._poses: dict[str, str] = {}  # by the digest of their video
        for entry in Catalog(workspace, "dataset").entries():
            for row in StoredDataset(entry).rows("sources", ["content", "artifacts", "keys"]):
                self._keys.update(row["keys"] or ())
                if poses := row["artifacts"].get("poses"):
                    self._poses[row["content"]] = poses

    def unused_as(self, path: PurePosixPath, videos: bool) -> str | None:
        """What kind of unused file `path` is, or None if it stays."""
        room = path.parts[0]
        if any(map(is_draft, path.parts)):
            return "unfinished files"
        if room == "checkpoints":
            return "checkpoints of stopped trainings"
        if room == "artifacts":
            # A rejection is tiny, and spares a build the work of finding it again.
            is_used = path.stem in self._keys or path.suffix == ".rejected"
            return None if is_used else "artifacts that no dataset holds"
        if room == "downloads":
            poses = self._poses.get(path.name)
            # A video with no poses may be the last copy there is.
            return _POSED if videos and poses and self._workspace.exists(poses) else None
        is_version = len(path.parts) == 4 and path.parts[2].isdecimal()
        is_unfinished = is_version and not self._workspace.exists(f"{path.parent}/manifest.json")
        return "unfinished files" if is_unfinished else None
