"""Joining broken tracks, with the hindsight that following frame by frame lacks."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from syncdance.clock import FPS
from syncdance.skeleton import ANKLES, MID_HIP, NECK, bone_lengths
from syncdance.tasks.motion.following import Sightings
from syncdance.tasks.motion.matching import best_pairs, colour_distance

_MIN_PIECE = 4  # frames
_MAX_OVERLAP = 5  # frames in which a detector may show one person twice as a track changes hands
_PATH_FRAMES, _LOOK_FRAMES = 10, 60  # how much of a piece's end gives its motion, and its looks
# Short gaps are closed first, so that long ones are judged between long pieces.
_GAP_LIMITS = (FPS // 2, 2 * FPS, 15 * FPS)
_MAX_COST = 7.5


@dataclass(frozen=True)
class _Ends:
    """What is known at the beginning, or at the end, of each piece."""

    frame: np.ndarray  # [pieces]
    position: np.ndarray  # [pieces, 2]
    velocity: np.ndarray  # [pieces, 2], a frame
    size: np.ndarray  # [pieces]
    floor: np.ndarray  # [pieces]
    bones: np.ndarray  # [pieces, 14]
    colours: np.ndarray  # [pieces, 2, 3]

    @classmethod
    def of(cls, seen: Sightings, pieces: list[np.ndarray]) -> Self:
        """Each of `pieces` lists its rows from the end in question inward."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All-NaN|Mean of empty")
            described = [_describe(seen, rows[:_LOOK_FRAMES]) for rows in pieces]
        return cls(*map(np.array, zip(*described, strict=True)))


def stitch(seen: Sightings, tracks: np.ndarray) -> np.ndarray:
    """`tracks` [rows] with the pieces of each person under one number, and -1 for scraps."""
    order = np.argsort(tracks, kind="stable")
    pieces = np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1)
    pieces = [rows for rows in pieces if len(rows) >= _MIN_PIECE]
    for max_gap in _GAP_LIMITS:
        if len(pieces) > 1:
            pieces = _join(seen, pieces, max_gap)
    stitched = np.full(len(tracks), -1)
    for track, rows in enumerate(pieces):
        stitched[rows] = track
    return stitched


def _join(seen: Sightings, pieces: list[np.ndarray], max_gap: int) -> list[np.ndarray]:
    heads, tails = _Ends.of(seen, pieces), _Ends.of(seen, [rows[::-1] for rows in pieces])
    gap = heads.frame - tails.frame[:, None]
    in_order = (heads.frame > heads.frame[:, None]) & (tails.frame > tails.frame[:, None])
    before, after = np.nonzero((gap > -_MAX_OVERLAP) & (gap <= max_gap) & in_order)
    costs = np.full(gap.shape, np.inf)
    # Of two pieces that fit, the longer is likelier to be the dancer and the shorter a ghost.
    scrappy = 2.0 / np.sqrt([len(rows) for rows in pieces])
    costs[before, after] = _costs(tails, before, heads, after) + scrappy[before] + scrappy[after]

    successor = dict(zip(*best_pairs(costs, _MAX_COST), strict=True))
    joined = []
    for piece in sorted(set(range(len(pieces))) - set(successor.values())):
        rows = pieces[piece]
        while piece in successor:
            piece = successor[piece]
            later = pieces[piece]
            rows = np.concatenate([rows, later[seen.frame[later] > seen.frame[rows[-1]]]])
        joined.append(rows)
    return joined


def _costs(tails: _Ends, before: np.ndarray, heads: _Ends, after: np.ndarray) -> np.ndarray:
    """Roughly the negative log likelihood [pairs] that piece `after` continues piece `before`."""
    gap = (heads.frame[after] - tails.frame[before]).clip(1)
    size = np.sqrt(tails.size[before] * heads.size[after])
    # Dancers keep their course for about half a second.
    coasting = FPS / 2 * (1 - np.exp(-gap / (FPS / 2)))
    travel = (tails.velocity[before] + heads.velocity[after]) / 2 * coasting[:, None]
    miss = np.linalg.norm(heads.position[after] - tails.position[before] - travel, axis=-1) / size
    spread = 0.25 + 0.6 * np.sqrt(gap / FPS)

    floor_step = np.nan_to_num(abs(heads.floor[after] - tails.floor[before]) / size)
    bone_change = abs(heads.bones[after] - tails.bones[before])
    n_bones = np.isfinite(bone_change).sum(-1).clip(1)
    return (
        miss / spread
        + 1.2 * np.log(spread / 0.25)
        + abs(np.log(heads.size[after] / tails.size[before])) / (0.1 + 0.02 * gap / FPS)
        + np.minimum(floor_step / spread, 2)
        + np.nansum(bone_change, -1) / n_bones / 0.1
        + np.minimum(colour_distance(tails.colours[before], heads.colours[after]), 4)
    )


def _describe(seen: Sightings, rows: np.ndarray) -> tuple[object, ...]:
    joints, near = seen.joints[rows], rows[:_PATH_FRAMES]
    size = np.median(seen.size[rows])
    hips = seen.joints[near, MID_HIP]
    hips = np.where(np.isnan(hips), seen.joints[near, NECK] + (0, size), hips)
    hips = np.where(np.isnan(hips), np.nanmean(seen.joints[near], 1), hips)
    velocity, position = np.polyfit(seen.frame[near] - seen.frame[rows[0]], hips, 1)
    floor = np.nanmedian(np.fmax.reduce(joints[: 2 * _PATH_FRAMES, ANKLES, 1], 1))
    bones = np.nanmean(bone_lengths(joints), 0) / size
    colours = np.nanmean(seen.colours[rows], 0)
    return seen.frame[rows[0]], position, velocity, size, floor, bones, colours
