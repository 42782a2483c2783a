"""Keypoints that were found elsewhere, as observations on our skeleton and clock."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from syncdance.clock import FPS, pictures_shown, to_frames
from syncdance.errors import UnusableSource
from syncdance.skeleton import CHILDREN, MID_HIP, N_JOINTS, NECK, PARENTS, bone_lengths
from syncdance.tasks.motion.cuts import find_cuts, moves_of
from syncdance.tasks.motion.observations import (
    STILL_CAMERA,
    Frames,
    Keep,
    Observations,
    Poses,
    gathered,
)
from syncdance.tasks.pose.layouts import OUR_JOINTS_IN, to_our_skeleton
from syncdance.tasks.video.probe import MAX_HOURS

MAX_PEOPLE = 100
MAX_POSES = 10_000_000  # frames × people: 4 hours of 23 people, or 55 minutes of 100
BLOCK_POSES = 50_000
_MAX_COORDINATE = 1e7  # beyond it lie the stand-ins for infinity


@dataclass(frozen=True)
class Keypoints:
    """A file or folder within the limits, of which no keypoint has been read yet."""

    n_pictures: int
    fps: float
    ordered: bool  # whether people's places matter
    blocks: Iterable[np.ndarray]  # [pictures, people, joints, 2 or 3], in order

    @property
    def n_frames(self) -> int:
        return max(1, to_frames(self.n_pictures / self.fps))


def check_shape(shape: tuple[int, ...], fps: float) -> None:
    if len(shape) != 4 or shape[2] not in OUR_JOINTS_IN or shape[3] not in (2, 3) or 0 in shape:
        raise UnusableSource(
            f"its keypoints have the shape {list(shape)}, "
            "not [frames, people, 15, 17, 18 or 25 joints, 2 or 3]"
        )
    if not 1 <= fps <= 1000:
        raise UnusableSource(f"its fps is {fps:g}; it must be from 1 to 1000")
    if shape[0] / fps > MAX_HOURS * 3600:
        raise UnusableSource(f"it is longer than {MAX_HOURS} hours; cut it into parts")
    if shape[1] > MAX_PEOPLE:
        raise UnusableSource(f"it has {shape[1]} people a frame, and the limit is {MAX_PEOPLE}")
    if shape[0] * shape[1] * max(1, FPS / fps) > MAX_POSES:
        raise UnusableSource(f"it has over {MAX_POSES:,} frames × people; cut it into parts")


def observations_of(keypoints: np.ndarray, fps: float, ordered: bool) -> Observations:
    """Of `keypoints` [pictures, people, joints, 2 or 3] that are in memory."""
    check_shape(keypoints.shape, fps)
    return gathered(partial(observe, Keypoints(len(keypoints), fps, ordered, [keypoints])))


def observe(keypoints: Keypoints, keep: Keep) -> tuple[Frames, int, int]:
    """Hands the poses to `keep` block by block. Returns the frames, the width and the height."""
    times_s = np.arange(keypoints.n_pictures) / keypoints.fps
    shown = pictures_shown(times_s, keypoints.n_frames)
    repeat = np.diff(shown, prepend=-1) == 0

    moves, last = [], np.zeros((0, N_JOINTS, 2))
    extent, n_read = np.ones(2), 0
    n_bones = n_upright = n_inverted = 0
    for block in map(_as_our_keypoints, keypoints.blocks):
        rise = block[..., NECK, 1] - block[..., MID_HIP, 1]
        n_upright, n_inverted = n_upright + (rise < 0).sum(), n_inverted + (rise > 0).sum()
        n_bones += np.isfinite(bone_lengths(block)).sum()

        frames = np.arange(*np.searchsorted(shown, (n_read, n_read + len(block))))
        people, n_read = block[shown[frames] - n_read], n_read + len(block)
        if len(frames):
            moves.append(moves_of(list(people[~repeat[frames], ..., :2]), before=last))
            last = people[-1, ..., :2]
            extent = np.fmax(extent, np.fmax.reduce(people[..., :2], (0, 1, 2)))
            keep(_poses(frames, people, keypoints.ordered))
    if not n_bones:
        raise UnusableSource("nobody is in view")
    if n_inverted > 4 * n_upright:
        raise UnusableSource("its people are upside down; y must point down, as in a picture")

    cuts = np.zeros(len(shown), bool)
    cuts[~repeat] = find_cuts(np.hstack(moves), times_s[shown][~repeat])
    camera = np.tile(np.array(STILL_CAMERA, np.float32), (len(shown), 1))
    width, height = np.ceil(extent)
    return Frames(times_s[shown], repeat, cuts, camera), int(width), int(height)


def _poses(frames: np.ndarray, people: np.ndarray, ordered: bool) -> Poses:
    """The rows for `people` [frames, people, 15, 3]."""
    row, slot = np.nonzero(np.isfinite(people[..., 0]).any(-1))
    colours = np.full((len(row), 2, 3), np.nan, np.float32)
    return Poses(frames[row], people[row, slot], colours, slot if ordered else 0 * slot - 1)


def _as_our_keypoints(given: np.ndarray) -> np.ndarray:
    """[frames, people, 15, 3] with NaN for every way of writing that a joint is unseen."""
    has_third = given.shape[-1] == 3
    keypoints = given if has_third else np.concatenate([given, np.ones_like(given[..., :1])], -1)
    unseen: np.ndarray = ~np.all(abs(keypoints) < _MAX_COORDINATE, axis=-1)
    marked = (keypoints[..., :2] == 0).all(-1) | (keypoints[..., :2] == -1).all(-1)
    # Where coordinates are centred on the hips, a joint at zero is really there.
    negative = (keypoints[..., :2] < 0)[~unseen & ~marked]
    if negative.sum() <= 0.2 * negative.size:
        unseen |= marked
    if has_third and _third_is_depth(_without(unseen, keypoints)):
        raise UnusableSource(
            "its third values are not confidences from 0 to 1; if they are depths, "
            "keep only x and y"
        )
    return _without(unseen | (keypoints[..., 2] <= 0), keypoints)


def _without(unseen: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    return to_our_skeleton(np.where(unseen[..., None], np.nan, keypoints))


def _third_is_depth(keypoints: np.ndarray) -> bool:
    third = keypoints[..., 2]
    if ((third < 0) | (third > 1.5)).any():  # heat maps overshoot 1 a little
        return True
    # Depths that happen to lie in that range give themselves away: they make bones rigid.
    bones = keypoints[:, 0, CHILDREN] - keypoints[:, 0, PARENTS]
    bones = bones[np.isfinite(bones).all((1, 2))]
    if len(bones) < FPS:
        return False
    flat, deep = (np.linalg.norm(bones[..., :axes], axis=-1).std(0).mean() for axes in (2, 3))
    return bool(deep < 0.5 * flat)
