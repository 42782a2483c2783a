"""Writing a dance in the format that its file's suffix names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from syncdance import progress
from syncdance.clock import FPS
from syncdance.errors import SyncdanceError
from syncdance.skeleton import JOINTS
from syncdance.storage import schemas, tables
from syncdance.storage.atomic import atomic_path
from syncdance.tasks.render.dance import Dance, dance_frames
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.render.tables import write_npz, write_parquet
from syncdance.tasks.video.encode import write_video
from syncdance.tasks.video.ffmpeg_process import FfmpegFailed
from syncdance.tasks.video.probe import Media


def export_takes(
    takes: Sequence[Dance],
    out: Path,
    song: Media,
    markers: Markers,
    settings: ExportSettings,
    title: str,
) -> list[Path]:
    """Write `takes`, and return the files. `.npz` and Parquet keep the joints as they are given."""
    out = check_destination(out, [song.path], settings, len(takes))
    dance = takes[0]
    markers = markers.until(len(dance) / FPS)
    match out.suffix.lower():
        case ".npz":
            with atomic_path(out) as draft:
                write_npz(dance, draft, markers, settings.fps, None)
        case ".parquet":
            with atomic_path(out) as draft:
                write_parquet(dance, draft, markers, settings.fps)
        case _:
            export(dance, out, dance_frames(dance.joints, settings.canvas), song)
    return [out]


def export(
    dance: Dance, out: Path, frames: Iterator[np.ndarray], sound: Media | None, **arrays: np.ndarray
) -> None:
    """A video shows `frames`, with `sound`. An `.npz` also holds `arrays`."""
    with atomic_path(out) as draft:
        match out.suffix.lower():
            case ".mp4":
                try:
                    write_video(
                        progress.track(frames, out.name, len(dance)), draft, sound, len(dance)
                    )
                except FfmpegFailed as error:
                    raise SyncdanceError(f"cannot write {out}: {error}") from error
            case ".npz":
                keypoints = np.concatenate([dance.joints, dance.confidence[..., None]], -1)
                with draft.open("wb") as file:
                    np.savez_compressed(
                        file, allow_pickle=False, keypoints=keypoints, fps=FPS, **arrays
                    )
            case ".parquet":
                draft.write_bytes(_as_parquet(dance))


def _as_parquet(dance: Dance) -> bytes:
    seen = np.isfinite(dance.joints[..., 0])
    frame, dancer, joint = np.nonzero(seen)
    x, y = dance.joints[seen].T
    columns = {
        "frame": frame,
        "time_s": frame / FPS,
        "dancer": dancer,
        "joint": np.array(JOINTS)[joint],
    }
    columns |= {"x": x, "y": y, "confidence": dance.confidence[seen]}
    return tables.to_parquet(tables.from_columns(schemas.DANCE, columns))
