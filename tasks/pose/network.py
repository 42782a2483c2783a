"""What every pose network offers, and the step from its maps to people in a frame."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

import cv2
import numpy as np

from syncdance.tasks.pose.decoder import STRIDE, decode_people
from syncdance.tasks.pose.layouts import to_our_skeleton

Label = TypeVar("Label")


class PoseNetwork(Protocol):
    input_area: int  # pixels
    parallel_frames: int  # how many calls at once keep the machine busy

    def __call__(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """BGR [height, width, 3] to heat maps [19, h, w] and affinity fields [38, h, w]."""
        ...


def input_size(width: int, height: int, area: int) -> tuple[int, int]:
    scale = math.sqrt(area / (width * height)) / STRIDE
    return STRIDE * max(2, round(width * scale)), STRIDE * max(2, round(height * scale))


def find_people(network: PoseNetwork, frame: np.ndarray) -> np.ndarray:
    """Keypoints [people, 15, 3] in the pixels of `frame` [height, width, 3]."""
    frame_size = frame.shape[1::-1]
    size = input_size(frame_size[0], frame_size[1], network.input_area)
    keypoints, _ = decode_people(*network(resized(frame, size)))
    return to_our_skeleton(rescale(keypoints, np.divide(frame_size, size)))


def find_people_in_each(
    network: PoseNetwork, frames: Iterable[tuple[np.ndarray | None, Label]]
) -> Iterator[tuple[np.ndarray | None, Label]]:
    """`find_people` on each labelled frame but None, in order and a few at a time."""
    waiting: deque[tuple[Future[np.ndarray] | None, Label]] = deque()

    def oldest() -> tuple[np.ndarray | None, Label]:
        work, label = waiting.popleft()
        return work.result() if work else None, label

    with ThreadPoolExecutor(network.parallel_frames) as pool:
        for frame, label in frames:
            work = None if frame is None else pool.submit(find_people, network, frame)
            waiting.append((work, label))
            if len(waiting) > 2 * network.parallel_frames:
                yield oldest()
        while waiting:
            yield oldest()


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
