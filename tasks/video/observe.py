"""One streamed pass over a video: its people, its cuts and its camera."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from syncdance import progress
from syncdance.clock import FPS, pictures_shown
from syncdance.errors import UnusableSource
from syncdance.tasks.motion.cuts import find_cuts
from syncdance.tasks.motion.observations import STILL_CAMERA, Frames, Keep, Observations, gathered
from syncdance.tasks.pose.choice import finder_for
from syncdance.tasks.pose.network import rescale, resized
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.pose.threads import map_in_order
from syncdance.tasks.video.camera import camera_path, step_back
from syncdance.tasks.video.changes import ChangeWatch
from syncdance.tasks.video.cloth import cloth_colours
from syncdance.tasks.video.decode import capped_size, picture_of, read_frames
from syncdance.tasks.video.pose_log import PoseLog
from syncdance.tasks.video.probe import Media, picture_times

_SMALL_SIDE = 320  # the longer side of the frames that camera and colours are read from
_CAMERA_THREADS = 4


def observe_video(media: Media, model: PoseModel) -> Observations:
    return gathered(partial(watch_video, media, model))


def watch_video(media: Media, model: PoseModel, keep: Keep) -> tuple[Frames, int, int]:
    """Hands the poses to `keep` as they come. Returns the frames, the width and the height."""
    cv2.setNumThreads(1)  # frames already share the cores, and its own threads spin as they wait
    picture = picture_of(media)
    displayed = np.array([picture.width, picture.height])
    finder = finder_for(media, model)
    to_displayed = displayed / capped_size(picture.width, picture.height, finder.frame_area)
    small_size = np.maximum(displayed * _SMALL_SIDE // displayed.max(), 16)
    to_small = small_size / displayed

    watch = ChangeWatch()
    repeats: list[bool] = []
    waiting: deque[tuple[int, np.ndarray, np.ndarray]] = deque()  # frame, small picture, its grey

    def new_pictures() -> Iterator[tuple[np.ndarray, bool]]:
        last = None
        frames = read_frames(media, max_area=finder.frame_area)
        for frame in progress.track(frames, media.path.name, media.duration_s * FPS):
            repeats.append(last is not None and cv2.norm(frame, last, cv2.NORM_INF) == 0)
            if not repeats[-1]:
                last, small = frame, resized(frame, tuple(small_size))
                grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
                waiting.append((len(repeats) - 1, small, grey))
                yield frame, watch.may_begin_shot(grey)

    log = PoseLog(keep)

    def neighbours() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each two grey pictures in a row, with the people of both."""
        last = None
        for keypoints in finder.people_in_each(new_pictures()):
            frame, small, grey = waiting.popleft()
            people = rescale(keypoints, to_displayed)
            joints = rescale(people, to_small)[..., :2]
            log.add(frame, people, cloth_colours(small, joints))
            if last is not None:
                yield last[0], grey, np.concatenate([last[1], joints])
            last = grey, joints

    steps = [
        STILL_CAMERA,
        *map_in_order(lambda two: step_back(*two), neighbours(), _CAMERA_THREADS),
    ]
    if not repeats:
        raise UnusableSource("its video has no frames")
    log.flush(stop=len(repeats))

    repeat = np.array(repeats)
    shown = np.cumsum(~repeat) - 1
    times_s = _times(media, len(repeat))
    cuts = find_cuts(np.hstack(log.moves), times_s[~repeat], watch.sudden_changes())
    camera = camera_path(steps, cuts) / np.array([1, *to_small], np.float32)
    frames = Frames(times_s, repeat, cuts[shown] & ~repeat, camera[shown])
    return frames, picture.width, picture.height


def _times(media: Media, n_frames: int) -> np.ndarray:
    """When each frame's picture was taken: off the clock by up to half a frame at other rates."""
    clock_s = np.arange(n_frames) / FPS
    taken_s = picture_times(media, picture_of(media))
    if not len(taken_s):
        return clock_s
    shown_s = taken_s[pictures_shown(taken_s, n_frames)]
    return np.where(np.abs(shown_s - clock_s) < 0.501 / FPS, shown_s, clock_s)
