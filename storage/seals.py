"""The line inside a stored file that gives its format and a checksum of all its bytes."""

import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from syncdance.errors import SyncdanceError
from syncdance.storage import memos
from syncdance.storage.chunks import FileBytes, crc32
from syncdance.storage.format import FORMAT, check_format
from syncdance.storage.workspace import Workspace

BLANK = f"syncdance format {FORMAT} crc32 00000000"
_SEAL = re.compile(rb"syncdance format (\d+) crc32 ([0-9a-f]{8})")
_FLAC_HEADER = 42  # the magic number and STREAMINFO, which must come first
_REMEDIES = {
    "artifacts": "run the build or command that made it again",
    "champions": "delete it, and choose the champion again with `syncdance promote`",
    "datasets": "build the dataset again or, if this is an older version, delete its folder",
}


class DamagedFile(SyncdanceError):
    """A stored file that is gone, or is not as it was written."""

    @classmethod
    def at(cls, workspace: Workspace, place: str) -> "DamagedFile":
        remedy = _REMEDIES.get(place.partition("/")[0], "delete its folder and train again")
        return cls(f"{workspace.locate(place)} is damaged or missing; {remedy}")


def sealed(content: bytes) -> bytes:
    """`content` with the checksum filled into its last `BLANK`."""
    end = content.rindex(BLANK.encode()) + len(BLANK)
    return b"".join([content[: end - 8], b"%08x" % zlib.crc32(content), content[end:]])


@contextmanager
def sealing(workspace: Workspace, place: str) -> Iterator[IO[bytes]]:
    """A file to write, with a `BLANK` in it, which is sealed and stored when the block ends."""
    with workspace.writing(place) as draft, draft.open("wb+") as file:
        yield file
        file.flush()
        content = FileBytes(file)
        end, checksum = content.rfind(BLANK.encode()) + len(BLANK), crc32(content, 0, len(content))
        file.seek(end - 8)
        file.write(b"%08x" % checksum)


def blank_in_flac(flac: memoryview) -> list[bytes | memoryview]:
    block = b"sync" + BLANK.encode()
    return [flac[:_FLAC_HEADER], b"\x02" + len(block).to_bytes(3) + block, flac[_FLAC_HEADER:]]


def blank_in_jpeg(jpeg: memoryview) -> list[bytes | memoryview]:
    after_jfif = 4 + int.from_bytes(jpeg[4:6])
    comment = b"\xff\xfe" + (2 + len(BLANK)).to_bytes(2) + BLANK.encode()
    return [jpeg[:after_jfif], comment, jpeg[after_jfif:]]


def write_plain(workspace: Workspace, place: str, content: bytes) -> None:
    """For content that has no place of its own for a seal, which then ends the file."""
    workspace.write(place, sealed(b"%b\n%b" % (content, BLANK.encode())))


def read_plain(workspace: Workspace, place: str) -> bytes | None:
    """What `write_plain` was given. None if it is missing or damaged."""
    content = workspace.read_if_there(place)
    return content.rpartition(b"\n")[0] if content and is_intact(content, place) else None


def read_checked(workspace: Workspace, place: str) -> bytes:
    with open_checked(workspace, place) as file:
        return file.read()


@contextmanager
def open_checked(workspace: Workspace, place: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(stack.enter_context(workspace.local_file(place)).open("rb"))
        except FileNotFoundError:
            raise DamagedFile.at(workspace, place) from None
        if not is_intact(FileBytes(file), place):
            memos.distrust(workspace, place)
            raise DamagedFile.at(workspace, place)
        file.seek(0)
        yield file


def is_stored(workspace: Workspace, place: str) -> bool:
    """Whether `place` is there, and as it was written."""

    def check(path: Path) -> bool:
        with path.open("rb") as file:
            return is_intact(FileBytes(file), place)

    return memos.is_sound(workspace, place, check)


def is_intact(content: bytes | FileBytes, place: str) -> bool:
    at = max(0, content.rfind(b"syncdance format "))
    if not (seal := _SEAL.match(content[at : at + 2 * len(BLANK)])):
        return False
    start, stop = at + seal.start(2), at + seal.end(2)
    up_to_rest = zlib.crc32(b"0" * 8, crc32(content, 0, start))
    if crc32(content, stop, len(content), up_to_rest) != int(seal[2], 16):
        return False
    check_format(int(seal[1]), place)
    return True
