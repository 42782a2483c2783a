"""Locks between the processes and threads of one machine. A holder that dies lets go."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError if another holds it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    is_anothers = file.exists() and not os.access(file, os.W_OK)
    with file.open("r" if is_anothers else "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
