"""`generate --edit` and `--first-pose`: dancing on from what a file holds."""

import numpy as np

from syncdance.clock import FPS, to_frames
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Music
from syncdance.skeleton import LOWER_BODY, MID_HIP, N_JOINTS, UPPER_BODY
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.motion.casting import is_whole
from syncdance.tasks.render.dance import Dance

_JOINTS = {"whole": list(range(N_JOINTS)), "upper": UPPER_BODY, "lower": LOWER_BODY}
_APART = 2.6  # torsos


def edited(model: Generator, music: Music, dance: Dance, settings: DanceSettings) -> Dance:
    """`dance` with a part redone. Each dancer keeps their place and size."""
    require(
        len(dance) <= len(music) + FPS,
        f"{settings.edit} is longer than the song; give the song that it was made for",
    )
    redone = _chosen(dance, settings)
    seen = [dancer for dancer in range(redone.shape[1]) if is_whole(dance.joints[:, dancer]).any()]
    # Partners follow the first. A lead who alone is redone follows someone who stays.
    order = sorted(seen, key=lambda dancer: bool(redone[:, dancer].any()))
    require(redone[:, order].any(), f"no whole dancer of {settings.edit} is in the part to redo")

    known = np.concatenate([posture.encode(dance.joints[:, [dancer]]) for dancer in order], 1)
    known[redone[:, order]] = np.nan
    made = model.dance(music, known, **settings.take)
    joints, confidence = dance.joints.copy(), dance.confidence.copy()
    for dancer, poses, given in zip(order, made.swapaxes(0, 1), known.swapaxes(0, 1), strict=True):
        if np.isnan(given[:, MID_HIP]).all():
            poses = posture.moved(poses, -poses[:, MID_HIP, 0].mean())
        own = redone[:, dancer]
        joints[:, dancer][own] = posture.Footing.of(dance.joints[:, dancer]).restore(poses)[own]
        confidence[:, dancer][own] = 1
    return Dance(joints, confidence)


def _chosen(dance: Dance, settings: DanceSettings) -> np.ndarray:
    """Which joints [frames, dancers, 15] to redo."""
    n_frames, n_dancers = dance.joints.shape[:2]
    (start_s, stop_s), dancer = settings.redo_s, settings.redo_dancer
    require(start_s * FPS < n_frames, f"{settings.edit} lasts only {n_frames / FPS:.1f} s")
    require(
        dancer is None or 0 <= dancer < n_dancers,
        f"{settings.edit} has the dancers 0 to {n_dancers - 1}",
    )
    frames = slice(to_frames(start_s), to_frames(min(stop_s, n_frames / FPS)))
    chosen = np.zeros(dance.joints.shape[:3], bool)
    dancers = slice(None) if dancer is None else slice(dancer, dancer + 1)
    chosen[frames, dancers, _JOINTS[settings.redo_body]] = True
    return chosen


def first_poses(dance: Dance, n_dancers: int, file: str) -> np.ndarray:
    """Poses [dancers, 15, 2] from `dance`'s first frame. Its people are taken in turn."""
    whole = np.flatnonzero(np.isfinite(dance.joints[0]).all((1, 2)))
    require(len(whole), f"nobody's whole body is in the first frame of {file}")
    poses = [posture.encode(dance.joints[:, [one]])[0, 0] for one in np.resize(whole, n_dancers)]
    stood = np.stack(poses)
    stood[:, MID_HIP, 0] = _APART * np.arange(n_dancers)
    return stood
