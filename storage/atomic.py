"""Local files that appear whole or not at all, and leave no draft behind for long."""

import fcntl
import os
import shutil
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from syncdance.storage.keys import digest

# A folder's lock does not reach other machines, so each sweeps only its own drafts.
_OURS = f".draft-{digest(socket.gethostname())[:6]}-"


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write, which becomes `target` if the block ends well."""
    with draft_in(target.parent, target.suffix) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)


@contextmanager
def draft_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A hidden name for a file or folder, which goes when the block ends.

    If the process is killed, the next writer who is alone in `folder` removes it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{_OURS}{uuid.uuid4().hex}{suffix}"
    with ExitStack() as stack:
        with suppress(OSError):  # some disks have no locks, and `clean` takes their drafts
            lock = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, lock)
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for abandoned in folder.glob(f"{_OURS}*"):
                    _remove(abandoned)
            _share(lock)
        stack.callback(_remove, draft)
        yield draft


def _share(lock: int) -> None:
    """Wait for a sweep, but not for ever: `flock . syncdance ...` holds the same lock."""
    for _ in range(500):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return
        time.sleep(0.01)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()
