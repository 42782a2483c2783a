"""The line inside a stored file that gives its format and a checksum of all its bytes."""

import io
import json
import re
import zlib
from pathlib import PurePosixPath

from syncdance.errors import SyncdanceError
from syncdance.storage import memos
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


def sealed_flac(flac: bytes) -> bytes:
    block = b"sync" + BLANK.encode()
    application = b"\x02" + len(block).to_bytes(3) + block
    return sealed(flac[:_FLAC_HEADER] + application + flac[_FLAC_HEADER:])


def sealed_jpeg(jpeg: bytes) -> bytes:
    after_jfif = 4 + int.from_bytes(jpeg[4:6])
    comment = b"\xff\xfe" + (2 + len(BLANK)).to_bytes(2) + BLANK.encode()
    return sealed(jpeg[:after_jfif] + comment + jpeg[after_jfif:])


def write_plain(workspace: Workspace, place: str, content: bytes) -> None:
    """For content that has no place of its own for a seal, which then ends the file."""
    workspace.write(place, sealed(b"%b\n%b" % (content, BLANK.encode())))


def read_plain(workspace: Workspace, place: str) -> bytes | None:
    """What `write_plain` was given. None if it is missing or damaged."""
    content = workspace.read_if_there(place)
    return content.rpartition(b"\n")[0] if content and is_intact(content, place) else None


def read_checked(workspace: Workspace, place: str) -> bytes:
    if (content := workspace.read_if_there(place)) is None:
        raise DamagedFile.at(workspace, place)
    if not is_intact(content, place):
        memos.distrust(workspace, place)
        raise DamagedFile.at(workspace, place)
    return content


def is_stored(workspace: Workspace, place: str) -> bool:
    """Whether `place` is there, and as it was written."""
    return memos.is_sound(workspace, place, lambda file: is_intact(file.read_bytes(), place))


def is_intact(content: bytes, place: str) -> bool:
    seal = _SEAL.match(content, max(0, content.rfind(b"syncdance format ")))
    if not seal:
        return _decodes(content, PurePosixPath(place).suffix)
    before, after = memoryview(content)[: seal.start(2)], memoryview(content)[seal.end(2) :]
    if zlib.crc32(after, zlib.crc32(b"0" * 8, zlib.crc32(before))) != int(seal[2], 16):
        return False
    check_format(int(seal[1]), place)
    return True


def _decodes(content: bytes, suffix: str) -> bool:
    """The first files of format 1 have no seal, only their container's own checks."""
    if suffix == ".json":
        try:
            record = json.loads(content)
        except ValueError:
            return False
        check_format(record.get("format", 1), "a record")
        return "seal" not in record

    import pyarrow as pa
    import pyarrow.parquet as pq
    import soundfile

    try:
        if suffix == ".parquet":
            source = pa.BufferReader(content)
            file = pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True)
            return b"format" in (file.read(use_threads=False).schema.metadata or ())
        if suffix == ".flac":
            with soundfile.SoundFile(io.BytesIO(content)) as sound:
                return len(sound.read(dtype="int16")) == sound.frames
    except (pa.ArrowException, soundfile.SoundFileError, OSError, ValueError, MemoryError):
        return False
    return suffix == ".jpg" and content.startswith(b"\xff\xd8") and content.endswith(b"\xff\xd9")
