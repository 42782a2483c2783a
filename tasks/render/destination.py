"""Checking where a result is to go, before the work that makes it."""

import os
from collections.abc import Iterable
from pathlib import Path

from syncdance.errors import require

FORMATS = (".mp4", ".npz", ".parquet")


def check_destination(out: str | os.PathLike[str], inputs: Iterable[str | Path] = ()) -> Path:
    path = Path(out).expanduser().absolute()
    require(
        path.suffix.lower() in FORMATS, f"cannot write {out}: end its name in {', '.join(FORMATS)}"
    )
    require(not path.is_dir(), f"cannot write {out}: it is a folder")
    folder = next(parent for parent in path.parents if parent.exists())
    require(folder.is_dir() and os.access(folder, os.W_OK), f"cannot write in {folder}")
    for given in inputs if path.exists() else ():
        source = Path(given).expanduser()
        require(
            not (source.exists() and source.samefile(path)),
            f"{out} is an input; choose another --out",
        )
    return path
