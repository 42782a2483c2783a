"""Keypoints that were found elsewhere: a `.npz` file, or a folder of OpenPose JSON."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np

from syncdance.clock import FPS, pictures_shown, to_frames
from syncdance.errors import UnusableSource
from syncdance.skeleton import CHILDREN, MID_HIP, NECK, PARENTS, bone_lengths
from syncdance.tasks.motion.cuts import find_cuts
from syncdance.tasks.motion.observations import STILL_CAMERA, Frames, Observations, Poses
from syncdance.tasks.pose.layouts import OUR_JOINTS_IN, to_our_skeleton
from syncdance.tasks.sources.openpose_json import read_people
from syncdance.tasks.video.probe import MAX_HOURS

MAX_PEOPLE = 100
MAX_POSES = 10_000_000  # frames × people: 4 hours of 23 people, or 55 minutes of 100
_MAX_COORDINATE = 1e7  # beyond it lie the stand-ins for infinity
# RuntimeError is zipfile's for a password, or for a compression that it lacks.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError, RuntimeError)


def read_npz(path: Path) -> Observations:
    try:
        with zipfile.ZipFile(path) as archive:
            shape, fps_shape = (_stated_shape(archive, name) for name in ("keypoints", "fps"))
        if math.prod(fps_shape) != 1:
            raise UnusableSource("its fps is not one number")
        with np.load(path) as arrays:
            fps = float(arrays["fps"].item())
            shape = (shape[0], 1, *shape[1:]) if len(shape) == 3 else shape
            _check_shape(shape, fps)
            keypoints = arrays["keypoints"].astype(np.float32).reshape(shape)
    except _UNREADABLE as error:
        raise UnusableSource(f"it is not an .npz file of plain numbers ({error})") from error
    return observations_of(keypoints, fps, ordered=True)


def _stated_shape(archive: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    """From the array's header, so that one past the limits is refused before it is unpacked."""
    if f"{name}.npy" not in archive.namelist():
        raise UnusableSource(f"it has no array named {name}")
    with archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "fiu":
        raise ValueError(f"{name} holds {dtype.name}")
    return shape


def read_openpose(folder: Path, fps: float) -> Observations:
    people = read_people(folder)
    shapes = {person.shape for found in people.values() for person in found}
    if len(shapes) != 1:
        raise UnusableSource("its files mix skeletons" if shapes else "nobody is in view")
    shape = (max(people) + 1, max(map(len, people.values())), *shapes.pop())
    _check_shape(shape, fps)
    keypoints = np.full(shape, np.nan, np.float32)
    for frame, found in people.items():
        if found:
            keypoints[frame, : len(found)] = found
    return observations_of(keypoints, fps, ordered=False)


def _check_shape(shape: tuple[int, ...], fps: float) -> None:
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
    """`keypoints` [frames, people, joints, 2 or 3]; `ordered` if people's places matter."""
    _check_shape(keypoints.shape, fps)
    keypoints = _as_our_keypoints(keypoints)
    times_s = np.arange(len(keypoints)) / fps
    shown = pictures_shown(times_s, max(1, to_frames(len(keypoints) / fps)))
    repeat = np.diff(shown, prepend=-1) == 0
    keypoints = keypoints[shown]

    cuts = np.zeros(len(shown), bool)
    cuts[~repeat] = find_cuts(list(keypoints[~repeat, ..., :2]), times_s[shown][~repeat])
    camera = np.tile(np.array(STILL_CAMERA, np.float32), (len(shown), 1))
    frames = Frames(times_s[shown], repeat, cuts, camera)
    frame, slot = np.nonzero(np.isfinite(keypoints[..., 0]).any(-1))
    colours = np.full((len(frame), 2, 3), np.nan, np.float32)
    poses = Poses(
        frame, keypoints[frame, slot], colours, slot if ordered else np.full_like(slot, -1)
    )
    width, height = np.ceil(np.nanmax(keypoints[..., :2], axis=(0, 1, 2))).clip(1)
    return Observations(frames, poses, int(width), int(height))


def _as_our_keypoints(given: np.ndarray) -> np.ndarray:
    """[frames, people, 15, 3] with NaN for every way of writing that a joint is unseen."""
    has_third = given.shape[-1] == 3
    keypoints = given if has_third else np.concatenate([given, np.ones_like(given[..., :1])], -1)
    unseen: np.ndarray = ~np.all(abs(keypoints) < _MAX_COORDINATE, axis=-1)
    # Where coordinates are centred on the hips, a joint at zero is really there.
    if np.mean(keypoints[..., :2] < 0) < 0.2:
        unseen |= (keypoints[..., :2] == 0).all(-1) | (keypoints[..., :2] == -1).all(-1)
    if has_third and _third_is_depth(
        to_our_skeleton(np.where(unseen[..., None], np.nan, keypoints))
    ):
        raise UnusableSource(
            "its third values are not confidences from 0 to 1; if they are depths, "
            "keep only x and y"
        )
    unseen |= keypoints[..., 2] <= 0
    keypoints = to_our_skeleton(np.where(unseen[..., None], np.nan, keypoints))
    if not np.isfinite(bone_lengths(keypoints)).any():
        raise UnusableSource("nobody is in view")
    rise = keypoints[..., NECK, 1] - keypoints[..., MID_HIP, 1]
    if (rise > 0).sum() > 4 * (rise < 0).sum():
        raise UnusableSource("its people are upside down; y must point down, as in a picture")
    return keypoints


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
