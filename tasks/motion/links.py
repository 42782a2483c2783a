"""How likely it is that one piece of track continues another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from syncdance.body import mean_of_seen
from syncdance.clock import FPS
from syncdance.skeleton import ANKLES, bone_lengths
from syncdance.tasks.motion.following import Sightings
from syncdance.tasks.motion.matching import colour_distance, pose_distance

# How much of a piece's end gives its motion, its distance, and its looks.
_PATH_FRAMES, _DEPTH_FRAMES, _LOOK_FRAMES = 8, 12, 60


@dataclass(frozen=True)
class Ends:
    """What is known at the beginning, or at the end, of each piece."""

    frame: np.ndarray  # [pieces]
    position: np.ndarray  # [pieces, 2]
    velocity: np.ndarray  # [pieces, 2], a second
    shape: np.ndarray  # [pieces, 15, 2], about the position
    size: np.ndarray  # [pieces]
    floor: np.ndarray  # [pieces]
    bones: np.ndarray  # [pieces, 14]
    colours: np.ndarray  # [pieces, 2, 3]

    @classmethod
    def of(cls, seen: Sightings, pieces: Sequence[np.ndarray]) -> Self:
        """Each of `pieces` lists at least two rows, from the end in question inward."""
        rows = np.full((len(pieces), _LOOK_FRAMES), -1)
        for places, piece in zip(rows, pieces, strict=True):
            places[: len(piece)] = piece[:_LOOK_FRAMES]

        def first(values: np.ndarray, count: int) -> np.ndarray:
            """[pieces, count, ...] of `values` [rows, ...], with NaN beyond a piece's end."""
            taken = values[rows[:, :count]].astype(np.result_type(values, np.float32))
            taken[rows[:, :count] < 0] = np.nan
            return taken

        frame, hips = seen.frame[rows[:, 0]], first(seen.hips, _PATH_FRAMES)
        times_s = (first(seen.frame, _PATH_FRAMES) - frame[:, None]) / FPS
        joints, size = first(seen.joints, _LOOK_FRAMES), first(seen.size, _LOOK_FRAMES)
        outer, inner = (joints[:, :2] - hips[:, :2, None]).swapaxes(0, 1)
        return cls(
            frame,
            *_fit_lines(times_s[..., None], hips),
            shape=np.where(np.isnan(outer), inner, outer),
            size=_middle_mean(size[:, :_DEPTH_FRAMES]),
            floor=_middle_mean(np.fmax.reduce(joints[:, :_DEPTH_FRAMES, ANKLES, 1], -1)),
            bones=mean_of_seen(bone_lengths(joints) / size[..., None], 1),
            colours=mean_of_seen(first(seen.colours, _LOOK_FRAMES), 1),
        )


def link_costs(tails: Ends, before: np.ndarray, heads: Ends, after: np.ndarray) -> np.ndarray:
    """Roughly the negative log likelihood [pairs] that piece `after` continues piece `before`."""
    gap_s = (heads.frame[after] - tails.frame[before]).clip(1) / FPS
    size = np.sqrt(tails.size[before] * heads.size[after])

    def change(feature: str) -> np.ndarray:
        return getattr(heads, feature)[after] - getattr(tails, feature)[before]

    # Dancers keep their course for about half a second.
    coasting_s = 0.5 * (1 - np.exp(-gap_s / 0.5))
    travel = (tails.velocity[before] + heads.velocity[after]) / 2 * coasting_s[:, None]
    shape = pose_distance(tails.shape[before], heads.shape[after]).clip(max=size)
    # Each miss in torsos, what it usually is after no gap, and what each second adds to that.
    evidence = (
        (np.linalg.norm(change("position") - travel, axis=-1) / size, 0.1, 0.5),
        (np.linalg.norm(change("velocity"), axis=-1) / size, 1.0, 1.5),
        (shape / size, 0.08, 0.5),
        (change("size") / size, 0.03, 0.05),
        (change("floor") / size, 0.07, 0.15),
        (mean_of_seen(abs(change("bones")), -1), 0.04, 0),
    )
    misses = np.nan_to_num([miss / (usual + growth * gap_s) for miss, usual, growth in evidence])
    clothes = colour_distance(tails.colours[before], heads.colours[after])
    # Heavy tails, since any one clue may be wrong. A long gap explains anything, and pays for it.
    return 1.5 * np.log1p(misses**2).sum(0) + 3 * np.log1p(clothes**2) + 2 * np.log1p(5 * gap_s)


def _fit_lines(times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place at time 0 and the slope, each [lines, 2], of `points` [lines, steps, 2]."""
    middle, centre = mean_of_seen(times, 1), mean_of_seen(points, 1)
    times = times - middle[:, None]
    slope = np.nansum(times * (points - centre[:, None]), 1) / np.nansum(times**2, 1)
    return centre - slope * middle, slope


def _middle_mean(values: np.ndarray) -> np.ndarray:
    """The mean of the middle half of each row's known `values` [rows, columns]."""
    count, rank = np.isfinite(values).sum(1, keepdims=True), np.arange(values.shape[1])
    in_middle = (rank >= count // 4) & (rank < count - count // 4)
    return mean_of_seen(np.where(in_middle, np.sort(values), np.nan), 1)
