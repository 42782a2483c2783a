"""`generate --lead`: partners for a real dancer."""

import numpy as np

from syncdance import progress
from syncdance.body import interpolate_gaps
from syncdance.clock import FPS, runs
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Music
from syncdance.tasks.dancing.formation import in_formation
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.motion.casting import is_whole
from syncdance.tasks.motion.gaps import fill_gaps
from syncdance.tasks.render.dance import FILLED_CONFIDENCE, Dance
from syncdance.tasks.render.settings import Layout


def partnered(
    model: Generator,
    music: Music,
    people: Dance,
    tracks: np.ndarray,
    settings: DanceSettings,
    layout: Layout,
) -> Dance:
    """The lead of `people` as they are, with partners, until the lead or the song ends.

    `tracks` [frames] says who the lead is, which changes at every cut.
    """
    n_frames = min(len(people), len(music))
    lead, confidence = people.joints[:n_frames, 0].copy(), people.confidence[:n_frames, 0]
    tracks = tracks[:n_frames]
    for track in np.unique(tracks):
        lead[tracks == track] = fill_gaps(lead[tracks == track], any_limb_gap=True)
    require(
        is_whole(lead).sum() >= FPS,
        "the lead's whole body is not in view for even a second of the song",
    )
    if n_frames < len(music) - FPS:
        progress.say(
            f"The lead lasts {n_frames / FPS:.1f} s, so the dance ends before the song does."
        )

    # Shot by shot, since size and place leap at a cut.
    known = posture.blank(n_frames, settings.n_dancers(model.max_dancers))
    origin, size = np.full((n_frames, 2), np.nan), np.full(n_frames, np.nan)
    for track in np.unique(tracks[is_whole(lead)]):
        frames = tracks == track
        whole = np.where(is_whole(lead[frames])[:, None, None], lead[frames], np.nan)
        known[frames, :1] = posture.encode(whole[:, None])
        own = posture.Footing.of(whole)
        origin[frames], size[frames] = own.origin, own.size
    footing = posture.Footing(interpolate_gaps(origin), interpolate_gaps(size))
    joints = in_formation(model.dance(music, known, **settings.take), layout, footing)
    joints[:, 0] = _bridged(lead, joints[:, 0])
    is_seen = is_whole(lead)[:, None] & np.isfinite(confidence)
    dance = Dance(joints, np.ones(joints.shape[:3], np.float32))
    dance.confidence[:, 0] = np.where(is_seen, confidence, FILLED_CONFIDENCE)
    return dance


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
