"""The demo's videos and song, made once."""

from dataclasses import dataclass
from pathlib import Path

from syncdance import progress
from syncdance.storage.atomic import atomic_path
from syncdance.storage.workspace import Workspace
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import compose
from syncdance.tasks.demo.studio import Studio, film, record

_VERSION = 1
# Tempo, dancers and side of the split. The test song's tempo is in no training video.
_TAKES = (
    (104, 2, "train"),
    (112, 3, "train"),
    (120, 2, "train"),
    (132, 3, "train"),
    (126, 2, "test"),
)
NEW_SONG = compose(seed=100, tempo=116, form="VCVC")


@dataclass(frozen=True)
class DemoMaterial:
    sources: Path  # a CSV list
    song: Path


def make_material(workspace: Workspace) -> DemoMaterial:
    folder = workspace.machine_folder("demo") / f"v{_VERSION}"
    material = DemoMaterial(folder / "sources.csv", folder / "new_song.flac")
    if material.sources.exists():
        return material
    rows = ["source,song,split"]
    takes = progress.track(_TAKES, "Filming", len(_TAKES))
    for seed, (tempo, n_dancers, split) in enumerate(takes):
        song, studio = compose(seed, tempo), Studio(seed)
        video = f"{'duet' if n_dancers == 2 else 'trio'}_{tempo}_bpm.mp4"
        film(song, studio.shoot(studio.project(choreograph(song, n_dancers))), folder / video)
        rows.append(f"{video},Song {seed + 1},{split}")
    record(NEW_SONG, material.song)
    with atomic_path(material.sources) as draft:
        draft.write_text("\n".join(rows) + "\n")
    return material
