"""Working through bytes that may be too many to hold."""

import os
import zlib
from typing import IO

_CHUNK = 1 << 22


class FileBytes:
    """As much of `bytes` as a seal needs, read from an open file on demand."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __len__(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(len(self))
        self._file.seek(start)
        return self._file.read(max(0, stop - start))

    def rfind(self, text: bytes) -> int:
        for start in reversed(range(0, len(self), _CHUNK)):
            if (place := self[start : start + _CHUNK + len(text)].rfind(text)) >= 0:
                return start + place
        return -1


def crc32(content: bytes | FileBytes, start: int, stop: int, so_far: int = 0) -> int:
    for first in range(start, stop, _CHUNK):
        so_far = zlib.crc32(content[first : min(first + _CHUNK, stop)], so_far)
    return so_far
