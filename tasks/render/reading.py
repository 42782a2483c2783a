"""Reading a dance back from its `.npz` or Parquet file."""

import base64
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError, require
from syncdance.skeleton import JOINTS, N_JOINTS
from syncdance.storage.format import check_format
from syncdance.tasks.render.dance import Dance
from syncdance.tasks.render.retiming import positions_at, sampled
from syncdance.tasks.render.tables import ORIGINAL
from syncdance.tasks.sources.keypoints import MAX_PEOPLE, observations_of
from syncdance.tasks.sources.names import existing_file
from syncdance.tasks.video.probe import MAX_HOURS

_MAX_BYTES = 4 * 2**30
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, pa.ArrowException, EOFError, OSError, ValueError, TypeError
)  # fmt: skip

# Keypoints [frames, people, 15, 3], their rate, and the same at 30 fps if the file has them.
_Stored = tuple[np.ndarray, float, np.ndarray | None]


def read_dance(path: str | PathLike[str]) -> Dance:
    """The dance on the clock: exactly as it was exported, unless the file was changed since."""
    file = existing_file(path)
    reader = {".npz": _read_npz, ".parquet": _read_parquet}.get(file.suffix.lower())
    if reader is None:
        raise SyncdanceError(f"cannot read a dance from {path}: give its .npz or .parquet file")
    try:
        keypoints, fps, original = reader(file)
        _check_size(keypoints.shape, fps)
        require(np.isfinite(keypoints[..., :2]).any(), "nobody is in it")
        require(not np.isinf(keypoints).any(), "it holds infinite values")
        if original is None or not _is_source_of(keypoints, fps, original):
            original = sampled(keypoints, positions_at(FPS, len(keypoints), fps))
    except SyncdanceError as error:
        raise SyncdanceError(f"cannot read a dance from {path}: {error}") from error
    except _DAMAGE as error:
        cause = f"it is damaged, or is not a {file.suffix} file of plain numbers"
        raise SyncdanceError(f"cannot read a dance from {path}: {cause}") from error
    return Dance(original[..., :2].copy(), original[..., 2].copy())


def _read_npz(path: Path) -> _Stored:
    with zipfile.ZipFile(path) as archive:
        n_bytes = sum(member.file_size for member in archive.infolist())
    require(n_bytes <= _MAX_BYTES, "it unpacks to more than 4 GB; cut it into parts")
    with np.load(path) as arrays:
        for name in ("keypoints", "fps"):
            require(name in arrays, f"it has no array named {name}")
        keypoints, fps = arrays["keypoints"].astype(np.float32), float(arrays["fps"].item())
        if "format" in arrays and keypoints.shape[2:] == (N_JOINTS, 3):
            check_format(int(arrays["format"].item()), "it")
            return keypoints, fps, arrays.get(ORIGINAL)

    # Another program's file, with its own skeleton and its own way to say that a joint is unseen.
    keypoints = keypoints[:, None] if keypoints.ndim == 3 else keypoints
    poses = observations_of(keypoints, FPS, ordered=True).poses
    ours = np.full((*keypoints.shape[:2], N_JOINTS, 3), np.nan, np.float32)
    ours[poses.frame, poses.slot] = poses.keypoints
    return ours, fps, None


def _read_parquet(path: Path) -> _Stored:
    with path.open("rb") as handle:
        file = pq.ParquetFile(handle, pre_buffer=False, page_checksum_verification=True)
        footer = file.metadata.metadata or {}
        check_format(int(footer.get(b"format", 0)), "it")
        for name in ("frame", "time_s", "dancer", "joint", "x", "y", "confidence"):
            require(name in file.schema_arrow.names, f"it has no column named {name}")
        table = file.read(use_threads=False)
    require(len(table), "nobody is in it")
    frame, dancer = (table[name].cast(pa.int64()).to_numpy() for name in ("frame", "dancer"))
    require(frame.min() >= 0 and dancer.min() >= 0, "its frames and dancers must count from 0")
    joint = pc.index_in(table["joint"].cast(pa.string()), pa.array(JOINTS))
    require(not joint.null_count, f"its joints must be named {', '.join(JOINTS)}")

    # pandas drops the footer when it saves a table again, and then the rows must do.
    last_s = float(table["time_s"].to_numpy().max())
    fps = float(footer.get(b"fps", round(frame.max() / last_s, 6) if last_s else FPS))
    notes = json.loads(footer.get(b"notes", "{}"))
    n_frames = max(notes.get("n_frames", 0), int(frame.max()) + 1)
    shape = (n_frames, max(notes.get("n_dancers", 0), int(dancer.max()) + 1), N_JOINTS, 3)
    _check_size(shape, fps)
    keypoints = np.full(shape, np.nan, np.float32)
    values = [table[name].to_numpy() for name in ("x", "y", "confidence")]
    keypoints[frame, dancer, joint.to_numpy()] = np.stack(values, -1)
    if ORIGINAL.encode() not in footer:
        return keypoints, fps, None
    original = np.frombuffer(base64.b64decode(footer[ORIGINAL.encode()]), "<f4")
    return keypoints, fps, original.reshape(-1, notes.get("n_dancers", 1), N_JOINTS, 3)


def _check_size(shape: tuple[int, ...], fps: float) -> None:
    require(1 <= fps <= 1000, f"its fps is {fps:g}; it must be from 1 to 1000")
    require(shape[0] / fps <= MAX_HOURS * 3600, f"it is longer than {MAX_HOURS} hours")
    require(shape[1] <= MAX_PEOPLE, f"it has {shape[1]} people, and the limit is {MAX_PEOPLE}")


def _is_source_of(keypoints: np.ndarray, fps: float, original: np.ndarray) -> bool:
    """False once a user has changed `keypoints`, which must then win."""
    again = sampled(original, positions_at(fps, len(original)))
    return again.shape == keypoints.shape and np.allclose(again, keypoints, 1e-6, equal_nan=True)
