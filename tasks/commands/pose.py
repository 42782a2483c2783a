"""`pose`."""

import itertools
from contextlib import ExitStack
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import fetch_one, watch_source
from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.render.dance import CANVAS, Dance
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.render.export import export
from syncdance.tasks.render.overlay import overlay
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.video.decode import read_frames
from syncdance.tasks.video.probe import probe

FILLED_CONFIDENCE = 0.05  # below any measured joint, yet not the 0 that means unseen


def export_poses(
    workspace: Workspace, source: str, out: str, network: PoseModel, finding: SourceSettings
) -> dict[str, Any]:
    material = fetch_one(workspace, source, finding)
    inputs = [file.location for file in (material.footage, material.sound) if file]
    destination = check_destination(out, inputs)
    artifact = watch_source(workspace, material, network, finding.fps)["motion"]
    motion, notes = Motion(**artifact.read()), artifact.notes()
    dance, tracks = people_of(motion, notes["n_frames"])

    with ExitStack() as files:
        sound = probe(files.enter_context(material.sound.local())) if material.sound else None
        if material.kind == "video" and sound:
            frames = overlay(read_frames(sound), motion, notes["width"])
        else:
            blank = np.full((*CANVAS[::-1], 3), 32, np.uint8)
            shown_width = 1.05 * max(notes["width"], notes["height"] * CANVAS[0] / CANVAS[1])
            frames = overlay(itertools.repeat(blank, len(dance)), motion, shown_width)
        export(dance, destination, frames, sound, track=tracks)
    listed = [
        {
            "track": track,
            "role": motion.role[rows.start],
            "start_s": int(motion.frame[rows.start]) / FPS,
            "end_s": int(motion.frame[rows.stop - 1] + 1) / FPS,
        }
        for track, rows in motion.tracks().items()
    ]
    return {"out": str(destination), "seconds": len(dance) / FPS, "tracks": listed}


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
