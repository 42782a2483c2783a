"""A keypoints `.npz`, judged by its headers and read in blocks."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from syncdance.errors import UnusableSource
from syncdance.tasks.sources.keypoints import BLOCK_POSES, Keypoints, check_shape

# RuntimeError is zipfile's for a password, or for a compression that it lacks.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError, RuntimeError)


def open_npz(path: Path) -> Keypoints:
    with _member(path, "keypoints") as file:
        shape = _header(file, "keypoints")[0]
    with _member(path, "fps") as file:
        fps_shape, _, dtype = _header(file, "fps")
        if math.prod(fps_shape) != 1:
            raise UnusableSource("its fps is not one number")
        fps = float(np.frombuffer(file.read(dtype.itemsize), dtype).item())
    shape = (shape[0], 1, *shape[1:]) if len(shape) == 3 else shape
    check_shape(shape, fps)
    return Keypoints(shape[0], fps, ordered=True, blocks=_blocks(path, shape))


def _blocks(path: Path, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    with _member(path, "keypoints") as file:
        _, is_fortran, dtype = _header(file, "keypoints")
        step, per_picture = BLOCK_POSES // shape[1], math.prod(shape[1:])
        # In Fortran's order, no picture is complete before the file's end.
        at_once = shape[0] if is_fortran else step
        for start in range(0, shape[0], at_once):
            count = min(at_once, shape[0] - start)
            numbers = np.frombuffer(file.read(count * per_picture * dtype.itemsize), dtype)
            pictures = numbers.reshape((count, *shape[1:]), order="F" if is_fortran else "C")
            for first in range(0, count, step):
                yield pictures[first : first + step].astype(np.float32, order="C")


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if f"{name}.npy" not in archive.namelist():
                raise UnusableSource(f"it has no array named {name}")
            with archive.open(f"{name}.npy") as file:
                yield file
    except _UNREADABLE as error:
        raise UnusableSource(f"it is not an .npz file of plain numbers ({error})") from error


def _header(file: IO[bytes], name: str) -> tuple[tuple[int, ...], bool, np.dtype]:
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "fiu":
        raise ValueError(f"{name} holds {dtype.name}")
    return shape, is_fortran, dtype
