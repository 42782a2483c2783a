"""`generate --edit` and `--first-pose`: dancing on from what a file holds."""

import numpy as np

from syncdance.body import pose_size
from syncdance.clock import FPS, to_frames
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Music
from syncdance.skeleton import LOWER_BODY, MID_HIP, N_JOINTS, UPPER_BODY
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.motion.casting import is_whole
from syncdance.tasks.motion.gaps import fill_gaps
from syncdance.tasks.render.dance import Dance

_JOINTS = {"whole": list(range(N_JOINTS)), "upper": UPPER_BODY, "lower": LOWER_BODY}
_APART, _LEAP, _GROWTH = 2.6, 1.0, 0.3  # torsos; torsos a frame; log size a frame


def edited(model: Generator, music: Music, dance: Dance, settings: DanceSettings) -> Dance:
    """`dance` with a part redone. Each dancer keeps their place and size."""
    require(
        len(dance) <= len(music) + FPS,
        f"{settings.edit} is longer than the song; give the song that it was made for",
    )
    redone = _chosen(dance, settings)
    encoded = [_encoded(dancer) for dancer in dance.joints.swapaxes(0, 1)]
    redone &= np.stack([np.isfinite(footing.size) for _, footing in encoded], 1)[..., None]
    require(redone.any(), f"no whole dancer of {settings.edit} is in the part to redo")
    # Partners follow the first. A lead who alone is redone follows someone who stays.
    order = sorted(range(len(encoded)), key=lambda dancer: bool(redone[:, dancer].any()))

    known = np.stack([encoded[dancer][0] for dancer in order], 1)
    known[redone[:, order]] = np.nan
    made = model.dance(music, known, **settings.take)
    joints, confidence = dance.joints.copy(), dance.confidence.copy()
    for dancer, poses, given in zip(order, made.swapaxes(0, 1), known.swapaxes(0, 1), strict=True):
        if np.isnan(given[:, MID_HIP]).all():
            poses = posture.moved(poses, -poses[:, MID_HIP, 0].mean())
        own = redone[:, dancer]
        joints[:, dancer][own] = encoded[dancer][1].restore(poses)[own]
        confidence[:, dancer][own] = 1
    return Dance(joints, confidence)


def _encoded(joints: np.ndarray) -> tuple[np.ndarray, posture.Footing]:
    """One place's poses [frames, 15, 2] and footing, shot by shot. NaN where it is empty."""
    poses = np.full_like(joints, np.nan)
    footing = posture.Footing(np.full((len(joints), 2), np.nan), np.full(len(joints), np.nan))
    seen = np.flatnonzero(is_whole(joints))
    hips, sizes = joints[seen, MID_HIP], pose_size(joints[seen])
    # A file does not say where its cuts are, but place or size leaps there.
    leaps = np.linalg.norm(np.diff(hips, axis=0), axis=-1) > _LEAP * sizes[1:] * np.diff(seen)
    leaps |= abs(np.diff(np.log(sizes))) > _GROWTH * np.diff(seen)
    for shot in np.split(seen, 1 + np.flatnonzero(leaps)) if len(seen) else ():
        frames = slice(shot[0], shot[-1] + 1)
        filled = fill_gaps(joints[frames], any_limb_gap=True)
        own = posture.Footing.of(filled)
        poses[frames] = posture.encode(filled[:, None])[:, 0]
        footing.origin[frames], footing.size[frames] = own.origin, own.size
    return poses, footing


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
