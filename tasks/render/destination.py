"""Checking where a result is to go, before the work that makes it."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from syncdance.errors import require
from syncdance.tasks.render.settings import ExportSettings

FORMATS = (".mp4", ".gif", ".html", ".npz", ".parquet", ".json", ".bvh")
_MAX_GIF_FPS = 50  # browsers play a faster one at 10


def holds_many_takes(out: str | os.PathLike[str]) -> bool:
    return Path(out).suffix.lower() == ".html"


def dancer_file(out: Path, dancer: int) -> Path:
    """Where a format with a file for each dancer puts this one. The lead's is `out` itself."""
    return out.with_stem(f"{out.stem}.dancer{dancer}") if dancer else out


def check_destination(
    out: str | os.PathLike[str],
    inputs: Iterable[str | Path] = (),
    settings: ExportSettings = ExportSettings(),
    n_takes: int = 1,
) -> Path:
    path = Path(out).expanduser().absolute()
    suffix = path.suffix.lower()
    require(suffix in FORMATS, f"cannot write {out}: end its name in {', '.join(FORMATS)}")
    require(n_takes == 1 or holds_many_takes(path), "only an .html file holds several takes")
    require(
        suffix != ".gif" or settings.fps <= _MAX_GIF_FPS,
        f"a GIF cannot play faster than {_MAX_GIF_FPS} fps; lower --fps or write an .mp4",
    )
    folder = next(parent for parent in path.parents if os.path.lexists(parent))
    require(folder.is_dir() and os.access(folder, os.W_OK), f"cannot write in {folder}")

    targets = [path]
    if suffix == ".bvh":  # How many will dance may not be known yet.
        targets += path.parent.glob(f"{glob.escape(path.stem)}.dancer[0-9]*{path.suffix}")
    sources = [Path(given).expanduser() for given in inputs]
    for target in filter(os.path.exists, targets):
        name = out if target == path else target
        require(not target.is_dir(), f"cannot write {name}: it is a folder")
        require(
            not any(map(target.samefile, filter(os.path.exists, sources))),
            f"{name} is an input; choose another --out",
        )
    return path
