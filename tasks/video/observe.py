"""One streamed pass over a video: its people, its cuts and its camera."""

from collections.abc import Iterator

import cv2
import numpy as np

from syncdance import progress
from syncdance import skeleton as joint
from syncdance.clock import FPS, pictures_shown
from syncdance.errors import UnusableSource
from syncdance.tasks.motion.cuts import find_cuts
from syncdance.tasks.motion.observations import Frames, Observations, Poses
from syncdance.tasks.pose.choice import network_for
from syncdance.tasks.pose.network import find_people_in_each, rescale, resized
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.video.camera import CameraWatch
from syncdance.tasks.video.decode import capped_size, picture_of, read_frames
from syncdance.tasks.video.probe import Media, picture_times

_SMALL_SIDE = 320  # the longer side of the frames that camera and colours are read from
# Cloth is sampled along these lines: down the trunk, and down the thighs.
_CLOTH = np.array([
    [(joint.R_SHOULDER, joint.L_HIP), (joint.L_SHOULDER, joint.R_HIP)],
    [(joint.R_HIP, joint.R_KNEE), (joint.L_HIP, joint.L_KNEE)],
])  # fmt: skip
_ALONG_CLOTH = np.linspace(0.2, 0.75, 5)[:, None]


def observe_video(media: Media, model: PoseModel) -> Observations:
    picture = picture_of(media)
    displayed = np.array([picture.width, picture.height])
    to_displayed = displayed / capped_size(picture.width, picture.height)
    small_size = np.maximum(displayed * _SMALL_SIDE // displayed.max(), 16)
    to_small = small_size / displayed

    watch = CameraWatch()
    people: list[np.ndarray] = []
    colours: list[np.ndarray] = []
    repeats = []
    found = find_people_in_each(network_for(media, model), _new_pictures(media, tuple(small_size)))
    for keypoints, small in progress.track(found, media.path.name, media.duration_s * FPS):
        repeats.append(keypoints is None)
        if keypoints is None:
            people.append(people[-1])
            colours.append(colours[-1])
            continue
        people.append(rescale(keypoints, to_displayed))
        small_joints = rescale(people[-1], to_small)[..., :2]
        colours.append(_cloth_colours(small, small_joints))
        watch.add(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), small_joints)
    if not people:
        raise UnusableSource("its video has no frames")

    repeat = np.array(repeats)
    shown = np.cumsum(~repeat) - 1
    times_s = _times(media, len(repeat))
    fresh = [people[index][..., :2] for index in np.flatnonzero(~repeat)]
    cuts = find_cuts(fresh, times_s[~repeat], watch.sudden_changes())
    camera = watch.path(cuts) / np.array([1, *to_small], np.float32)
    frames = Frames(times_s, repeat, cuts[shown] & ~repeat, camera[shown])
    frame = np.repeat(np.arange(len(people)), [len(keypoints) for keypoints in people])
    poses = Poses(frame, np.concatenate(people), np.concatenate(colours), np.full(len(frame), -1))
    return Observations(frames, poses, picture.width, picture.height)


def _new_pictures(
    media: Media, small_size: tuple[int, int]
) -> Iterator[tuple[np.ndarray | None, np.ndarray]]:
    """Each frame, or None if it repeats the last, with a small copy."""
    last: tuple[np.ndarray, np.ndarray] | None = None
    for frame in read_frames(media):
        if last is not None and np.array_equal(frame, last[0]):
            yield None, last[1]
        else:
            last = frame, resized(frame, small_size)
            yield last


def _times(media: Media, n_frames: int) -> np.ndarray:
    """When each frame's picture was taken: off the clock by up to half a frame at other rates."""
    clock_s = np.arange(n_frames) / FPS
    taken_s = picture_times(media, picture_of(media))
    if not len(taken_s):
        return clock_s
    shown_s = taken_s[pictures_shown(taken_s, n_frames)]
    return np.where(np.abs(shown_s - clock_s) < 0.501 / FPS, shown_s, clock_s)


def _cloth_colours(image: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """CIELAB [people, 2, 3] of the trunk and legs of `joints` [people, 15, 2]."""
    if not len(joints):
        return np.empty((0, 2, 3), np.float32)
    starts, ends = joints[:, _CLOTH[..., 0], None], joints[:, _CLOTH[..., 1], None]
    points = (starts + _ALONG_CLOTH * (ends - starts)).reshape(2 * len(joints), -1, 2)
    x, y = np.nan_to_num(points).clip(0, np.array(image.shape[1::-1]) - 1).round().astype(int).T
    samples = cv2.cvtColor(np.ascontiguousarray(image[y.T, x.T]), cv2.COLOR_BGR2LAB)
    whole = np.isfinite(points).all((1, 2))[:, None]
    return np.where(whole, samples.mean(1), np.nan).astype(np.float32).reshape(-1, 2, 3)
