"""Local files that appear whole or not at all, even if the process is killed.

Each is written as a hidden draft, beside a lock that its writer holds. The next writer in that
folder removes the drafts whose locks are free.
"""

import fcntl
import os
import re
import shutil
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from syncdance.storage.keys import digest
from syncdance.storage.locks import locked

_LOCK = re.compile(r"\.draft-[0-9a-f]{6}-[0-9a-f]{32}")  # by machine
_OURS = f".draft-{digest(socket.gethostname())[:6]}-"
_IDLE_S = 24 * 3600  # a video's poses are a draft for as long as they take to find


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write, which becomes `target` if the block ends well."""
    with draft_in(target.parent, target.suffix) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """An empty, private folder, which goes when the block ends."""
    with draft_in(parent) as folder:
        folder.mkdir(0o700)
        yield folder


@contextmanager
def draft_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A hidden name for a file or folder, which goes when the block ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(PermissionError):  # a folder can be writable and yet not listable
        _sweep(folder)
    lock = folder / f"{_OURS}{uuid.uuid4().hex}"
    draft = lock.with_name(f"{lock.name}.part{suffix}")
    with ExitStack() as stack:
        with suppress(OSError):  # some disks have no locks
            stack.enter_context(locked(lock))
        stack.callback(_remove, draft, lock)
        yield draft


def is_draft(name: str) -> bool:
    return bool(_LOCK.match(name))


def _sweep(folder: Path) -> None:
    for name in filter(_LOCK.fullmatch, os.listdir(folder)):  # noqa: PTH208  (Path is slow)
        with suppress(OSError), (folder / name).open("rb+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            abandoned = [*folder.glob(f"{name}.part*"), folder / name]
            # On some shared disks, another machine's lock looks free while it is held.
            if name.startswith(_OURS) or time.time() - abandoned[0].stat().st_mtime > _IDLE_S:
                _remove(*abandoned)


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
