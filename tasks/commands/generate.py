"""`generate`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Music
from syncdance.models.registry import choose_device
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.pose import people_of
from syncdance.tasks.commands.single import fetch_one, hear_song, watch_source
from syncdance.tasks.dancing.editing import edited, first_poses
from syncdance.tasks.dancing.formation import in_formation
from syncdance.tasks.dancing.partnering import partnered
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.dataset.loading import load_model, load_music
from syncdance.tasks.gpu import gpu_turn
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.render.dance import Dance, fitted
from syncdance.tasks.render.destination import check_destination, holds_many_takes
from syncdance.tasks.render.export import export_takes
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.reading import read_dance
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.names import existing_file
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.video.probe import probe


@dataclass(frozen=True)
class Request:
    song: str
    out: str
    model: str | None = None
    dancing: DanceSettings = DanceSettings()
    exporting: ExportSettings = ExportSettings()
    finding: SourceSettings = SourceSettings()


@dataclass(frozen=True)
class Generated:
    summary: dict[str, Any]
    dance: Dance
    music: Music


def generate_dance(workspace: Workspace, request: Request) -> Generated:
    song, dancing = existing_file(request.song), request.dancing
    out = check_destination(request.out, [song, *dancing.inputs], request.exporting, dancing.takes)
    stored = StoredModel.find(workspace, request.model)
    model, device = load_model(stored), choose_device(dancing.device)
    check_ability(type(model), dancing, f"{stored.entry}, a {stored.manifest['kind']},")
    original = read_dance(file) if (file := dancing.edit or dancing.first_pose) else None

    heard = hear_song(workspace, song, stored.manifest["detector"]).artifacts()
    music = load_music(heard.__getitem__, model.hearing)
    make = _maker(workspace, model, music, request, original, out)
    with gpu_turn(dancing.device):
        model.to(device)
        takes = [make(replace(dancing, seed=dancing.seed + take)) for take in range(dancing.takes)]
    before = [original] if original and dancing.edit and holds_many_takes(out) else []
    files = export_takes(
        before + takes, out, probe(song), Markers.of(music), request.exporting, song.stem
    )
    summary = {
        "out": str(out),
        "files": list(map(str, files)),
        "model": str(stored.entry),
        "dancers": takes[0].joints.shape[1],
        "seconds": len(takes[0]) / FPS,
    }
    return Generated(summary, takes[0], music)


def check_ability(model: type[Generator], dancing: DanceSettings, name: str) -> None:
    n_dancers = dancing.dancers or (2 if dancing.lead else 1)
    most = "1 dancer" if model.max_dancers == 1 else f"at most {model.max_dancers} dancers"
    require(n_dancers <= model.max_dancers, f"{name} makes {most}; train a flow model for more")
    require(
        model.can_edit or not (dancing.edit or dancing.unison is not None),
        f"{name} has neither --edit nor --unison; train a flow model",
    )


def _maker(
    workspace: Workspace,
    model: Generator,
    music: Music,
    request: Request,
    original: Dance | None,
    out: Path,
) -> Callable[[DanceSettings], Dance]:
    """Does what all takes share, and gives the function that makes one."""
    dancing, exporting = request.dancing, request.exporting
    if dancing.lead:
        material = fetch_one(workspace, dancing.lead, request.finding)
        check_destination(out, [one.location for one in (material.footage, material.sound) if one])
        plan = watch_source(workspace, material, "lightweight", request.finding.source_fps)
        motion = plan["motion"]
        people, tracks = people_of(Motion(**motion.read()), motion.notes()["n_frames"])
        return lambda take: partnered(model, music, people, tracks[:, 0], take, exporting.layout)
    if original and dancing.edit:
        return lambda take: edited(model, music, original, take)

    known = posture.blank(len(music), dancing.n_dancers(model.max_dancers))
    if original and dancing.first_pose:
        known[0] = first_poses(original, known.shape[1], dancing.first_pose)

    def anew(take: DanceSettings) -> Dance:
        joints = in_formation(model.dance(music, known, **take.take), exporting.layout)
        return Dance(fitted(joints, exporting.canvas), np.ones(joints.shape[:3], np.float32))

    return anew
