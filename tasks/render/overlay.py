"""Tracked skeletons drawn over their source."""

from collections.abc import Iterator

import numpy as np

from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.render.figures import dancer_colour, draw_skeleton

OTHERS = (150, 150, 150)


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


def overlay(frames: Iterator[np.ndarray], motion: Motion, width: int) -> Iterator[np.ndarray]:
    """`frames` show a source that is `width` pixels wide as displayed."""
    order = np.argsort(motion.frame, kind="stable")
    in_order = motion.frame[order]
    for number, frame in enumerate(frames):
        rows = order[slice(*np.searchsorted(in_order, (number, number + 1)))]
        yield draw_tracks(frame.copy(), motion, rows, frame.shape[1] / width)
