"""Crowded, faulty detections made from clean motion, with the truth to score them against."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from syncdance.body import pose_size
from syncdance.clock import FPS
from syncdance.skeleton import LEFT_LEG, MID_HIP, MIRROR, RIGHT_LEG

TORSO_PX = 85
JITTER_PX, MISSING_JOINTS, STRAY_JOINTS, FLIPS, GHOSTS = 3.0, 0.05, 0.005, 0.03, 0.05


@dataclass(frozen=True)
class Scene:
    truth: np.ndarray  # [frames, dancers, 15, 2]
    detections: np.ndarray  # [frames, slots, 15, 3], shuffled in each frame
    who: np.ndarray  # [frames, slots]: the dancer, or -1


def trading_places(dance: np.ndarray, n_dancers: int, random: np.random.Generator) -> np.ndarray:
    """A line in near unison on `dance` [frames, 15, 2], who change places every 4 s."""
    orders = [random.permutation(n_dancers) for _ in range(len(dance) // (4 * FPS) + 2)]
    places = np.stack([(np.array(orders) - (n_dancers - 1) / 2) * 2.2, np.zeros_like(orders)], -1)
    places[..., 1] = random.permutation(np.linspace(0, 0.25 * min(n_dancers - 1, 2), n_dancers))
    return _arrange(dance, places, random)


def in_rows(dance: np.ndarray, n_dancers: int, random: np.random.Generator) -> np.ndarray:
    """Three staggered rows in near unison, of whom a few change places every 4 s."""
    row, column = np.arange(n_dancers) % 3, np.arange(n_dancers) // 3
    spots = np.stack([(column - 2) * 2.4 + 0.8 * row, 0.55 * row], -1)
    places = [spots]
    for _ in range(len(dance) // (4 * FPS) + 1):
        movers = random.choice(n_dancers, 4, replace=False)
        places.append(places[-1].copy())
        places[-1][movers] = places[-2][np.roll(movers, 1)]
    return _arrange(dance, np.array(places), random)


def _arrange(dance: np.ndarray, places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`places` [formations, dancers, 2] are across and back, in torsos."""
    dance = (dance - np.median(dance[:, MID_HIP], 0)) / np.median(pose_size(dance))
    dance[..., 0] -= 0.7 * dance[:, [MID_HIP], 0]
    frames = np.arange(len(dance))
    formation, phase = np.divmod(frames / (4 * FPS), 1)
    moving = np.clip(2 * phase - 1, 0, 1)[:, None, None]
    before, after = places[formation.astype(int)], places[formation.astype(int) + 1]
    path = before + (after - before) * moving**2 * (3 - 2 * moving)
    dancers = []
    for across, back in path.transpose(1, 2, 0):
        own = dance[(frames - random.integers(0, 4)).clip(0)]
        scale = random.uniform(0.94, 1.06) / (1 + 0.15 * back)[:, None, None]
        dancers.append((own - (0, 1.5)) * scale + np.stack([across, -0.6 * back], -1)[:, None])
    return np.stack(dancers, 1) * TORSO_PX + (960, 800)


def detect(truth: np.ndarray, random: np.random.Generator) -> Scene:
    """What a detector makes of `truth`: jitter, lost and stray joints, occlusion, flips, ghosts."""
    n_frames, n_dancers = truth.shape[:2]
    found = truth + random.normal(0, JITTER_PX, truth.shape)
    found += (random.random(found.shape[:3]) < STRAY_JOINTS)[..., None] * random.normal(
        0, 60, found.shape
    )
    for order in (MIRROR, [*range(9), *LEFT_LEG, *RIGHT_LEG]):
        starts = random.random((n_frames, n_dancers)) < FLIPS / 4
        flipped = starts | np.roll(starts, 1, 0) | np.roll(starts, 2, 0)
        found[flipped] = found[flipped][:, order]
    found[random.random(found.shape[:3]) < MISSING_JOINTS] = np.nan

    # Whoever stands farther back vanishes while their hips are behind someone else's.
    depth = truth[..., 1].max(-1)
    apart = abs(truth[:, :, None, MID_HIP, 0] - truth[:, None, :, MID_HIP, 0])
    found[((apart < 0.3 * TORSO_PX) & (depth[:, :, None] < depth[:, None])).any(-1)] = np.nan

    ghost = truth[:, :1] + random.normal(0, (200, 40), (n_frames, 1, 1, 2))
    ghost[random.random(ghost.shape[:3]) < 0.4] = np.nan
    ghost[random.random(n_frames) > GHOSTS] = np.nan
    found = np.concatenate([found, ghost], 1)
    found = np.concatenate(
        [found, 0 * found[..., :1] + random.uniform(0.4, 1, (*found.shape[:3], 1))], -1
    )

    order = random.permuted(np.tile(np.arange(n_dancers + 1), (n_frames, 1)), axis=1)
    found = np.take_along_axis(found, order[..., None, None], 1)
    who = np.where((order < n_dancers) & np.isfinite(found).any((2, 3)), order, -1)
    return Scene(truth, found.astype(np.float32), who)


def share_on_right_track(dancers: np.ndarray, tracks: np.ndarray) -> float:
    """The share of detections of `dancers` [rows] that lie on the one track given to each."""
    counted = (dancers >= 0) & (tracks >= 0)
    counts = np.zeros((dancers.max() + 1, tracks.max() + 1))
    np.add.at(counts, (dancers[counted], tracks[counted]), 1)
    return counts[linear_sum_assignment(-counts)].sum() / (dancers >= 0).sum()
