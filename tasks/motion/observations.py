"""What a source shows before anyone is identified. The fields are their tables' columns."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

STILL_CAMERA = (1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Frames:
    time_s: np.ndarray  # [frames]
    repeat: np.ndarray  # [frames]
    cut: np.ndarray  # [frames]
    camera: np.ndarray  # [frames, 3]

    def __len__(self) -> int:
        return len(self.time_s)

    def shots(self) -> list[tuple[int, int]]:
        return list(
            itertools.pairwise([0, *(np.flatnonzero(self.cut[1:]) + 1).tolist(), len(self)])
        )

    def steady(self, frames: np.ndarray, joints: np.ndarray) -> np.ndarray:
        """`joints` [rows, 15, 2] of `frames` [rows] as the shot's first frame would show them."""
        camera = self.camera[frames, None]
        return joints * camera[..., :1] + camera[..., 1:]

    def unsteady(self, frames: np.ndarray, joints: np.ndarray) -> np.ndarray:
        camera = self.camera[frames, None]
        return (joints - camera[..., 1:]) / camera[..., :1]


@dataclass(frozen=True)
class Poses:
    """One row for each person in each frame, in order of frame."""

    frame: np.ndarray  # [rows]
    keypoints: np.ndarray  # [rows, 15, 3]
    colours: np.ndarray  # [rows, 2, 3]
    slot: np.ndarray  # [rows]


@dataclass(frozen=True)
class Observations:
    frames: Frames
    poses: Poses
    width: int
    height: int


Keep = Callable[[Poses], object]
# Hands a source's poses to its argument part by part, and returns the frames, width and height.
Observer = Callable[[Keep], tuple[Frames, int, int]]


def gathered(observer: Observer) -> Observations:
    parts: list[Poses] = []
    frames, width, height = observer(parts.append)
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Observations(frames, Poses(*map(np.concatenate, columns)), width, height)
