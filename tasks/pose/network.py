"""What every pose network offers, and the step from its maps to people in a frame."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import cv2
import numpy as np

from syncdance.tasks.pose.decoder import STRIDE, Maps, decode_people
from syncdance.tasks.pose.layouts import to_our_skeleton

WHOLE_FRAME_AREA = 368 * 656  # pixels; what the OpenPose networks are usually given


class PoseNetwork(Protocol):
    input_area: int  # pixels
    parallel_frames: int  # how many calls at once keep the machine busy

    def __call__(self, image: np.ndarray) -> Maps:
        """Of a BGR image [height, width, 3]."""
        ...

    def maps_of_each(self, images: Sequence[np.ndarray]) -> list[Maps]:
        return [self(image) for image in images]


class PeopleFinder(Protocol):
    @property
    def frame_area(self) -> float:
        """Pixels. A larger frame shows it nothing more."""
        ...

    def people_in_each(self, frames: Iterable[tuple[np.ndarray, bool]]) -> Iterator[np.ndarray]:
        """Keypoints [people, 15, 3] in the pixels of each BGR frame [height, width, 3].

        With each frame comes whether it may begin a shot.
        """
        ...


def input_size(width: int, height: int, area: float) -> tuple[int, int]:
    scale = math.sqrt(area / (width * height)) / STRIDE
    return STRIDE * max(2, round(width * scale)), STRIDE * max(2, round(height * scale))


def find_people(
    network: Callable[[np.ndarray], Sequence[np.ndarray]], frame: np.ndarray, area: int
) -> np.ndarray:
    """Keypoints [people, 15, 3] in the pixels of `frame` [height, width, 3], seen whole."""
    frame_size = frame.shape[1::-1]
    size = input_size(frame_size[0], frame_size[1], area)
    heat, affinity = network(resized(frame, size))
    keypoints, _ = decode_people(heat, affinity)
    return to_our_skeleton(rescale(keypoints, np.divide(frame_size, size)))


def resized(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # Halving first is as free of aliasing as OpenCV's area filter, and several times faster.
    while frame.shape[1] >= 2 * size[0]:
        frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(frame, size, interpolation=cv2.INTER_LINEAR)


def rescale(keypoints: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`keypoints` [..., 3] in a picture resized by `scale` (x, y)."""
    scaled = keypoints.copy()
    scaled[..., :2] = (keypoints[..., :2] + 0.5) * scale - 0.5
    return scaled
