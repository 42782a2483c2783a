"""A folder of another system's dances to a dataset's test songs, for `evaluate`."""

import unicodedata
from pathlib import Path, PurePath

import numpy as np

from syncdance.body import interpolate_gaps
from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.recordings import Recording
from syncdance.storage.datasets import StoredDataset
from syncdance.tasks.render.reading import read_dance

_MIN_SEEN = 0.9  # of a file's joints; straight lines through more would flatter its smoothness


def files_by_source(folder: Path, dataset: StoredDataset) -> dict[str, Path]:
    """Each test source's file in `folder`, which has its name or its song's."""
    files = {
        _plain(file.stem): file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in (".npz", ".parquet")
    }
    found, missing = {}, []
    songs: dict[Path, str] = {}
    for row in dataset.rows("sources"):
        if row["split"] == "test":
            song, stem = row["song"], PurePath(row["source"]).stem
            if file := files.get(_plain(song)) or files.get(_plain(stem)):
                require(
                    songs.setdefault(file, song) == song,
                    f"two test songs would be scored on {file.name}; give them `song` names in a "
                    "list, and name the files after those",
                )
                found[row["source"]] = file
            else:
                missing.append(f"{song if '://' in row['source'] else stem}.npz")
    require(
        not missing, f"{folder} needs a dance to every test song, and lacks {', '.join(missing)}"
    )
    return found


def poses_in(file: Path, recording: Recording) -> np.ndarray:
    """[frames, 1 or 2 dancers, 15, 2]. Unrefined, as a model's are."""
    joints = read_dance(file).joints[:, :2]
    needed = max(clip.frames.stop for clip in recording.clips)
    require(
        len(joints) >= needed - FPS,
        f"{file} lasts {len(joints) / FPS:.0f} s, and its song needs {needed / FPS:.0f} s",
    )
    filled = interpolate_gaps(joints)
    require(
        np.isfinite(joints).mean() >= _MIN_SEEN and np.isfinite(filled).all(),
        f"too many joints of the first two dancers in {file} are unseen",
    )
    lacking = [(0, max(0, needed - len(joints))), (0, 0), (0, 0), (0, 0)]
    return posture.encode(np.pad(filled, lacking, "reflect"))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
