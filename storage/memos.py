"""What this machine has found out about a file, remembered until the file changes."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from syncdance.storage.keys import content_digest, digest
from syncdance.storage.workspace import Workspace


def file_digest(workspace: Workspace, file: Path) -> str:
    """The digest of the content of a user's file."""
    memo = workspace.machine_folder("digests") / _stamp(file)
    if memo.exists() and re.fullmatch(rb"[0-9a-f]{24}", known := memo.read_bytes()):
        return known.decode()
    content = content_digest(file)
    _remember(memo, content.encode())
    return content


def is_sound(workspace: Workspace, place: str, check: Callable[[Path], bool]) -> bool:
    """Whether `place` is there and passes `check`.

    An object store keeps its own checksums, so its files are believed until they are read.
    """
    if not workspace.is_local:
        return workspace.exists(place)
    file, memo = Path(workspace.locate(place)), _sound_memo(workspace, place)
    try:
        stamp = _stamp(file).encode()
        if memo.exists() and memo.read_bytes() == stamp:
            return True
        if not check(file):
            return False
    except FileNotFoundError:
        return False
    _remember(memo, stamp)
    return True


def distrust(workspace: Workspace, place: str) -> None:
    """Make `is_sound` fail for a file that a reader has found damaged."""
    with suppress(OSError):
        if workspace.is_local:
            _sound_memo(workspace, place).unlink()
        else:
            workspace.remove(place)


def _sound_memo(workspace: Workspace, place: str) -> Path:
    return workspace.machine_folder("digests") / "sound" / digest(place)


def _stamp(file: Path) -> str:
    status = file.stat()
    return digest(
        str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    )


def _remember(memo: Path, fact: bytes) -> None:
    """A memo that is lost or cut short only costs the work again."""
    with suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_bytes(fact)
