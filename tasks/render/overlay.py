"""Tracked skeletons drawn over their source."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.render.figures import dancer_colour, draw_skeleton
from syncdance.tasks.video.decode import capped_size, read_frames
from syncdance.tasks.video.probe import Media

OTHERS = (150, 150, 150)
_HEADROOM = 1.05  # without a video, the size is only that of the furthest joints


def draw_tracks(
    canvas: np.ndarray, motion: Motion, rows: np.ndarray, scale: float | np.ndarray
) -> np.ndarray:
    """Dancers in their colours and others in grey, each under the number of their track."""
    for row in rows:
        track, role = int(motion.track[row]), motion.role[row]
        colour, label = (
            (dancer_colour(track), f"{track}") if role == DANCER else (OTHERS, f"{track} {role}")
        )
        draw_skeleton(canvas, motion.pixels[row] * scale, colour, label)
    return canvas


@dataclass(frozen=True)
class Footage:
    """The source in which a dance was found."""

    motion: Motion
    tracks: np.ndarray  # [frames, people]: who is in each place of the dance
    size: tuple[int, int]  # width and height as displayed
    video: Media | None

    def view(self, canvas: tuple[int, int]) -> tuple[tuple[int, int], np.ndarray]:
        """The size of its pictures, and their x and y scale. Keypoints alone get the `canvas`."""
        if self.video:
            shown = capped_size(*self.size)
            return shown, np.divide(shown, self.size)
        return canvas, np.full(2, np.divide(canvas, self.size).min() / _HEADROOM)

    def overlay(
        self, canvas: tuple[int, int], scale: np.ndarray, frames: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Pictures of size `canvas` for the rising `frames`, which may repeat."""
        order = np.argsort(self.motion.frame, kind="stable")
        in_order = self.motion.frame[order]
        blank = np.full((*canvas[::-1], 3), 32, np.uint8)
        pictures = read_frames(self.video) if self.video else itertools.repeat(blank)
        for (number, count), picture in zip(enumerate(np.bincount(frames)), pictures, strict=False):
            if count:
                rows = order[slice(*np.searchsorted(in_order, (number, number + 1)))]
                own = cv2.resize(picture, canvas, interpolation=cv2.INTER_AREA)
                yield from itertools.repeat(draw_tracks(own, self.motion, rows, scale), count)
