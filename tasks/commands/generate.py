"""`generate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.recordings import Music
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.partnering import partnered
from syncdance.tasks.commands.pose import people_of
from syncdance.tasks.commands.single import fetch_one, hear_song, watch_source
from syncdance.tasks.dataset.loading import load_model, load_music
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.render.dance import Dance, dance_frames, fitted
from syncdance.tasks.render.destination import check_destination
from syncdance.tasks.render.export import export
from syncdance.tasks.sources.names import existing_file
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.video.probe import probe


@dataclass(frozen=True)
class Request:
    song: str
    out: str
    model: str | None = None
    lead: str | None = None
    dancers: int = 2
    seed: int = 0


@dataclass(frozen=True)
class Generated:
    summary: dict[str, Any]
    dance: Dance
    music: Music


def generate_dance(workspace: Workspace, request: Request, finding: SourceSettings) -> Generated:
    song = existing_file(request.song)
    destination = check_destination(request.out, filter(None, [song, request.lead]))
    stored = StoredModel.find(workspace, request.model)
    require(request.dancers in (1, 2), f"{stored.entry} makes 1 or 2 dancers")
    require(request.dancers == 2 or not request.lead, "a lead and their partner are 2 dancers")
    require(request.seed >= 0, "the seed must be 0 or more")

    heard = hear_song(workspace, song)
    music, model = load_music(heard["music"], heard["chorus"]), load_model(stored)
    if request.lead:
        material = fetch_one(workspace, request.lead, finding)
        check_destination(
            destination, [file.location for file in (material.footage, material.sound) if file]
        )
        motion = watch_source(workspace, material, "lightweight", finding.fps)["motion"]
        people, tracks = people_of(Motion(**motion.read()), motion.notes()["n_frames"])
        dance = partnered(model, music, people, tracks[:, 0], request.seed)
    else:
        joints = fitted(posture.decode(model.dance(music, request.seed))[:, : request.dancers])
        dance = Dance(joints, np.ones(joints.shape[:3], np.float32))

    export(dance, destination, dance_frames(dance.joints), probe(song))
    summary = {"out": str(destination), "model": str(stored.entry), "dancers": request.dancers}
    return Generated({**summary, "seconds": len(dance) / FPS}, dance, music)
