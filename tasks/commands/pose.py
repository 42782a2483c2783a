"""`pose`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import fetch_one, watch_source
from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.dance import FILLED_CONFIDENCE, Dance
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.render.export import export_takes
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.overlay import Footage
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.video.probe import probe


def export_poses(
    workspace: Workspace,
    source: str,
    out: str,
    network: PoseModel,
    finding: SourceSettings,
    settings: ExportSettings = ExportSettings(),
) -> dict[str, Any]:
    destination = check_destination(out, [source], settings)
    material = fetch_one(workspace, source, finding)
    inputs = [file.location for file in (material.footage, material.sound) if file]
    check_destination(out, inputs, settings)
    artifact = watch_source(workspace, material, network, finding.source_fps)["motion"]
    motion, notes = Motion(**artifact.read()), artifact.notes()
    dance, tracks = people_of(motion, notes["n_frames"])

    with ExitStack() as stack:
        sound = probe(stack.enter_context(material.sound.local())) if material.sound else None
        video = sound if material.kind == "video" else None
        footage = Footage(motion, tracks, (notes["width"], notes["height"]), video)
        title = material.source.title or Path(source).stem
        files = export_takes([dance], destination, sound, Markers(), settings, title, footage)
    listed = [
        {
            "track": track,
            "role": motion.role[rows.start],
            "start_s": int(motion.frame[rows.start]) / FPS,
            "end_s": int(motion.frame[rows.stop - 1] + 1) / FPS,
        }
        for track, rows in motion.tracks().items()
    ]
    written = {"out": str(destination), "files": [str(file) for file in files]}
    return {**written, "seconds": len(dance) / FPS, "tracks": listed}


def people_of(motion: Motion, n_frames: int) -> tuple[Dance, np.ndarray]:
    """The dancers of each shot in its order, and the track [frames, people] in each place.

    A source in which nobody dances gives whoever is there.
    """
    kept = motion.role == DANCER if DANCER in motion.role else np.ones(len(motion.role), bool)
    place = np.zeros(len(kept), int)
    for shot in np.unique(motion.shot[kept]):
        rows = kept & (motion.shot == shot)
        place[rows] = np.unique(motion.track[rows], return_inverse=True)[1]
    cells = motion.frame[kept], place[kept]

    shape = (n_frames, place.max() + 1)
    joints = np.full((*shape, *motion.pixels.shape[1:]), np.nan, np.float32)
    joints[cells] = motion.pixels[kept]
    confidence = joints[..., 0].copy()
    confidence[cells] = np.where(motion.observed, motion.confidence, FILLED_CONFIDENCE)[kept]
    confidence[np.isnan(joints[..., 0])] = np.nan
    tracks = np.full(shape, -1, np.int32)
    tracks[cells] = motion.track[kept]
    return Dance(joints, confidence), tracks
