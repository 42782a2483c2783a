"""Writing a dance as numbers: `.npz` and Parquet. `reading` brings both back."""

import base64
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.skeleton import JOINTS
from syncdance.storage import schemas
from syncdance.storage.format import FORMAT
from syncdance.storage.tables import from_columns
from syncdance.tasks.render.dance import Dance
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.retiming import nearest, positions_at, sampled

# Another rate loses frames, so such a file also keeps the dance at 30 fps under this name.
ORIGINAL = "keypoints_30fps"
_MAX_FOOTER_BYTES = 90_000_000  # Arrow refuses to open a longer text than 100 MB
_GROUP_FRAMES = 60 * FPS


def write_npz(
    dance: Dance, out: Path, markers: Markers, fps: float, tracks: np.ndarray | None
) -> None:
    positions = positions_at(fps, len(dance))
    arrays = {
        "keypoints": sampled(dance.keypoints, positions),
        "beats_s": np.array(markers.beats_s, float),
        "chorus_s": np.array(markers.chorus_s, float).reshape(-1, 2),
    }
    if fps != FPS:
        arrays[ORIGINAL] = dance.keypoints
    if tracks is not None:
        arrays["track"] = tracks[nearest(positions)]
    with out.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format=FORMAT, fps=fps, **arrays)


def write_parquet(dance: Dance, out: Path, markers: Markers, fps: float) -> None:
    original = b"" if fps == FPS else base64.b64encode(dance.keypoints.astype("<f4").tobytes())
    require(
        len(original) < _MAX_FOOTER_BYTES,
        f"so long a dance fits in Parquet only at {FPS} fps; leave out --fps or write an .npz",
    )
    groups = _row_groups(sampled(dance.keypoints, positions_at(fps, len(dance))), markers, fps)
    first = next(groups)
    options = {"compression": "zstd", "use_dictionary": ["joint"], "write_page_checksum": True}
    with out.open("wb") as file, pq.ParquetWriter(file, first.schema, **options) as sink:
        for group in chain([first], groups):
            sink.write_table(group)
        if original:
            sink.add_key_value_metadata({ORIGINAL: original})


def _row_groups(keypoints: np.ndarray, markers: Markers, fps: float) -> Iterator[pa.Table]:
    """The seen joints of `keypoints` [frames, people, 15, 3], some frames at a time."""
    schema = schemas.DANCE.with_metadata({**schemas.DANCE.metadata, b"fps": json.dumps(fps)})
    # Rows cannot tell of frames and dancers that are wholly unseen.
    notes = {"n_frames": len(keypoints), "n_dancers": keypoints.shape[1], **markers.as_lists()}
    marks = markers.by_frame(len(keypoints), fps)
    for start in range(0, len(keypoints), _GROUP_FRAMES):
        block = keypoints[start : start + _GROUP_FRAMES]
        seen = np.isfinite(block[..., 0])
        frame, dancer, joint = np.nonzero(seen)
        frame += start
        columns = {"frame": frame, "time_s": frame / fps, "dancer": dancer}
        columns["joint"] = pa.array(JOINTS).take(joint)
        columns |= zip(("x", "y", "confidence"), block[seen].T, strict=True)
        table = from_columns(schema, columns, **notes)
        for name, marked in marks.items():
            table = table.append_column(name, pa.array(marked[frame]))
        yield table
