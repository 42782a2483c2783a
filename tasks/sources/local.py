"""Sources on this machine's disk."""

import functools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from syncdance.clock import FPS
from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.storage.artifacts import InputFile
from syncdance.storage.keys import content_digest, digest
from syncdance.storage.memos import file_digest
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources.npz import open_npz
from syncdance.tasks.sources.openpose_json import frame_files, open_openpose
from syncdance.tasks.sources.source import Material, Source
from syncdance.tasks.video.probe import probe

_VIDEO_SUFFIXES = (
    ".mp4", ".mov", ".mkv", ".webm", ".m4v", ".avi", ".wmv", ".flv", ".ts", ".mts", ".m2ts",
    ".mpg", ".mpeg", ".3gp", ".ogv",
)  # fmt: skip
_AUDIO_SUFFIXES = (
    ".flac", ".wav", ".aiff", ".aif", ".m4a", ".opus", ".ogg", ".mp3", ".aac", ".wma",
)  # fmt: skip
# A smaller file's stages judge it, so that planning a build again need not open it.
_QUICKLY_READ_BYTES = 200_000_000


def sources_in(path: Path) -> Iterator[Path]:
    """`path` itself, or every video, `.npz` and OpenPose folder under it that is not hidden."""
    if not os.path.isdir(path) or not _is_readable(path) or frame_files(path):
        yield path  # if it cannot be read, it fails alone when it is fetched
        return
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    posed = {_stem(entry) for entry in entries if _holds_keypoints(entry)}
    for entry in entries:
        if entry.is_dir():
            if not (entry.is_symlink() and path.resolve().is_relative_to(entry.resolve())):
                yield from sources_in(entry)
        # A video beside keypoints of its name is their music, not a second source.
        elif _holds_keypoints(entry) or (
            entry.suffix.lower() in _VIDEO_SUFFIXES and _stem(entry) not in posed
        ):
            yield entry


def locate(workspace: Workspace, source: Source, fps: float) -> Material:
    path = Path(source.address)
    _check_readable(path)
    if not path.is_dir() and path.suffix.lower() != ".npz":
        video = input_file(workspace, path)
        return Material(source, "video", video, video)
    keypoints = open_openpose(path, fps) if path.is_dir() else open_npz(path)
    sound = _media_in(path.parent, path.parent.stat().st_mtime_ns).get(_stem(path))
    music = input_file(workspace, sound) if sound else None
    if path.is_dir():
        key = digest([(file.name, content_digest(file)) for file in frame_files(path)])
    else:
        key = file_digest(workspace, path)
    source = replace(source, duration_s=keypoints.n_frames / FPS)
    return Material(
        source, "openpose" if path.is_dir() else "npz", InputFile(str(path), key), music
    )


def input_file(workspace: Workspace, path: Path) -> InputFile:
    """A video or a sound. A large one must be within the limits before it is read through."""
    _check_readable(path)
    if path.is_dir():
        raise UnusableSource(f"{path} is a folder; name a video or audio file")
    if path.stat().st_size > _QUICKLY_READ_BYTES:
        probe(path)
    return InputFile(str(path), file_digest(workspace, path))


def _check_readable(path: Path) -> None:
    if not _is_readable(path):
        cause = "it may not be read" if os.path.exists(path) else "there is no such file"
        raise UnreachableSource(f"{cause}: {path}")


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _holds_keypoints(path: Path) -> bool:
    if os.path.isdir(path):
        return _is_readable(path) and bool(frame_files(path))
    return path.suffix.lower() == ".npz"


def _stem(path: Path) -> str:
    return normalize("NFC", path.name if os.path.isdir(path) else path.stem)


@functools.lru_cache(maxsize=16)
def _media_in(folder: Path, _changed: int) -> dict[str, Path]:
    """The best file for sound of each name in `folder`, listed once until the folder changes."""
    suffixes = _AUDIO_SUFFIXES + _VIDEO_SUFFIXES
    media = [path for path in folder.iterdir() if path.suffix.lower() in suffixes]
    media.sort(key=lambda path: -suffixes.index(path.suffix.lower()))
    return {_stem(path): path for path in media}
