"""`generate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from syncdance import progress
from syncdance.body import interpolate_gaps
from syncdance.clock import FPS, runs
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Music
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.pose import FILLED_CONFIDENCE, people_of
from syncdance.tasks.commands.single import fetch_one, hear_song, watch_source
from syncdance.tasks.dataset.loading import load_model, load_music
from syncdance.tasks.motion.casting import is_whole
from syncdance.tasks.motion.gaps import fill_gaps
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
    least = 2 if request.lead else 1
    require(
        least <= request.dancers <= 2,
        f"{stored.entry} makes {' or '.join({str(least), '2'})} dancers here",
    )
    require(request.seed >= 0, "the seed must be 0 or more")

    heard = hear_song(workspace, song)
    music, model = load_music(heard["music"], heard["chorus"]), load_model(stored)
    if request.lead:
        material = fetch_one(workspace, request.lead, finding)
        check_destination(
            destination, [file.location for file in (material.footage, material.sound) if file]
        )
        artifact = watch_source(workspace, material, "lightweight", finding.fps)["motion"]
        dance = _partnered(
            model, music, Motion(**artifact.read()), artifact.notes()["n_frames"], request.seed
        )
    else:
        joints = fitted(posture.decode(model.dance(music, request.seed))[:, : request.dancers])
        dance = Dance(joints, np.ones(joints.shape[:3], np.float32))

    export(dance, destination, dance_frames(dance.joints), probe(song))
    summary = {"out": str(destination), "model": str(stored.entry), "dancers": request.dancers}
    return Generated({**summary, "seconds": len(dance) / FPS}, dance, music)


def _partnered(model: Generator, music: Music, motion: Motion, n_frames: int, seed: int) -> Dance:
    """The source's lead as it is, in its own pixels, with a partner, until lead or song ends."""
    people, tracks = people_of(motion, n_frames)
    n_frames = min(n_frames, len(music))
    lead, confidence = people.joints[:n_frames, 0], people.confidence[:n_frames, 0]
    for track in np.unique(tracks[:n_frames, 0]):
        frames = tracks[:n_frames, 0] == track
        lead[frames] = fill_gaps(lead[frames], any_limb_gap=True)
    require(
        is_whole(lead).sum() >= FPS,
        "the lead's whole body is not in view for even a second of the song",
    )
    if n_frames < len(music) - FPS:
        progress.say(
            f"The lead lasts {n_frames / FPS:.1f} s, so the dance ends before the song does."
        )

    # Shot by shot, since size and place leap at a cut.
    poses = np.full_like(lead, np.nan)
    origin, size = np.full((n_frames, 2), np.nan), np.full(n_frames, np.nan)
    for track in np.unique(tracks[:n_frames, 0][is_whole(lead)]):
        frames = tracks[:n_frames, 0] == track
        whole = np.where(is_whole(lead[frames])[:, None, None], lead[frames], np.nan)
        poses[frames] = posture.encode(whole[:, None])[:, 0]
        own = posture.Footing.of(whole)
        origin[frames], size[frames] = own.origin, own.size
    footing = posture.Footing(interpolate_gaps(origin), interpolate_gaps(size))
    danced = model.dance(music, seed, lead=poses)

    joints = np.stack([footing.place(dancer) for dancer in danced.swapaxes(0, 1)], 1).astype(
        np.float32
    )
    joints[:, 0] = _bridged(lead, joints[:, 0])
    confidence = np.where(
        is_whole(lead)[:, None] & np.isfinite(confidence), confidence, FILLED_CONFIDENCE
    )
    return Dance(joints, np.stack([confidence, np.ones_like(confidence)], 1))


def _bridged(lead: np.ndarray, stand_in: np.ndarray) -> np.ndarray:
    """`lead` [frames, 15, 2], with `stand_in` wherever it is not whole, eased in and out."""
    bridged = lead.copy()
    for start, stop in runs(~is_whole(lead)):
        bridged[start:stop] = stand_in[start:stop]
        easing = min(FPS // 3, (stop - start + 1) // 2)
        for real, step in ((start - 1, 1), (stop, -1)):
            if 0 <= real < len(lead):
                frames = real + step * np.arange(1, easing + 1)
                share = np.linspace(1, 0, easing + 2)[1:-1, None, None]
                bridged[frames] += share * (lead[real] - bridged[frames])
    return bridged
