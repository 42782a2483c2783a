"""Camera motion, from the background behind the people."""

from collections.abc import Sequence

import cv2
import numpy as np

from syncdance.body import pose_size
from syncdance.skeleton import BONES
from syncdance.tasks.motion.observations import STILL_CAMERA

_MIN_POINTS = 12
_STILL_PX = 0.06  # a shift below this is noise, and summing it would make a fixed camera drift

Step = tuple[float, float, float]  # zoom, x and y


def camera_path(steps: Sequence[Step], cuts: np.ndarray) -> np.ndarray:
    """Zoom, x and y [frames, 3] that take each frame to its shot's first."""
    path = []
    zoom, x, y = STILL_CAMERA
    for (step_zoom, step_x, step_y), cut in zip(steps, cuts, strict=True):
        if cut:
            zoom, x, y = STILL_CAMERA
        else:
            zoom, x, y = zoom * step_zoom, x + zoom * step_x, y + zoom * step_y
        path.append((zoom, x, y))
    return np.array(path, np.float32)


def step_back(before: np.ndarray, now: np.ndarray, people: np.ndarray) -> Step:
    """What takes the background of `now` to that of `before`, behind `people` [people, 15, 2]."""
    # Weak corners, far apart: the room must outvote captions, whose corners are strongest.
    points = cv2.goodFeaturesToTrack(now, 160, 0.002, 12, mask=_background(now.shape, people))
    if points is None or len(points) < _MIN_POINTS:
        return STILL_CAMERA
    # A side of 16 fills the vector registers, and takes half the time of 15.
    moved, found, _ = cv2.calcOpticalFlowPyrLK(now, before, points, points.copy(), winSize=(16, 16))
    points, moved = points[found == 1], moved[found == 1]
    moving = np.hypot(*(moved - points).T) > _STILL_PX
    if moving.sum() < max(_MIN_POINTS, 0.4 * len(points)):
        return STILL_CAMERA
    # What stays put while the room moves is printed on the picture. It would win the vote below,
    # since it agrees with itself better than walls at several depths do.
    points, moved = points[moving], moved[moving]
    fit, agreeing = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=1.0)
    if fit is None or agreeing.sum() < max(_MIN_POINTS, 0.3 * len(points)):
        return STILL_CAMERA
    if not _surround(points[agreeing[:, 0] == 1], now.shape):
        return STILL_CAMERA
    # Roll is dropped: keep the zoom, and the shift of the picture's centre.
    zoom, centre = float(np.hypot(fit[0, 0], fit[1, 0])), np.array(now.shape[::-1]) / 2
    x, y = fit @ (*centre, 1) - zoom * centre
    return zoom, x, y


def _surround(points: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether `points` [points, 2] spread over the picture, and not just over an inset."""
    low, high = np.percentile(points, [10, 90], axis=0)
    return bool(((high - low) / shape[::-1]).min() > 0.3)


def _background(shape: tuple[int, ...], people: np.ndarray) -> np.ndarray:
    mask = np.full(shape, 255, np.uint8)
    for person, size in zip(people, np.nan_to_num(pose_size(people), nan=20), strict=True):
        bones = person[np.array(BONES)]
        lines = list(bones[np.isfinite(bones).all((1, 2))].astype(np.int32))
        # Wide enough for loose clothes, hair and hands.
        cv2.polylines(mask, lines, False, 0, int(min(size, 200)) + 8)
    return mask
