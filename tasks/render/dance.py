"""A dance, and its pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from syncdance.skeleton import MID_HIP
from syncdance.tasks.render.figures import Outfit, dancer_colour, draw_figures, draw_shadows
from syncdance.tasks.render.retiming import nearest, sampled
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.render.standing import Standing

CANVAS = ExportSettings().canvas
FILLED_CONFIDENCE = 0.05  # below any measured joint, yet not the 0 that means unseen
WALL, FLOOR, SHADOW = ((44, 26, 22), (76, 48, 42)), ((62, 42, 38), (40, 28, 26)), (34, 23, 21)
_FLOOR_LINE = 0.86  # of the height, at the lowest
_MARGIN = 0.6  # torsos beyond the joints, for heads and hands


@dataclass(frozen=True)
class Dance:
    """People on the clock. Person 0 is the lead."""

    joints: np.ndarray  # [frames, people, 15, 2] in pixels, NaN where unseen
    confidence: np.ndarray  # [frames, people, 15]

    def __len__(self) -> int:
        return len(self.joints)

    @property
    def keypoints(self) -> np.ndarray:
        """[frames, people, 15, 3]: x, y and confidence."""
        return np.concatenate([self.joints, self.confidence[..., None]], -1, dtype=np.float32)


def fitted(joints: np.ndarray, canvas: tuple[int, int] = CANVAS) -> np.ndarray:
    """`joints` [frames, people, 15, 2] moved and scaled as one, to stand on the canvas's floor."""
    width, height = canvas
    standing = Standing.of(joints)
    torso = np.median(standing.sizes, 0).max()
    (left, top), (right, bottom) = np.nanmin(joints, (0, 1, 2)), np.nanmax(joints, (0, 1, 2))
    floor = max(np.median(standing.floors, 0).max(), bottom - 0.4 * torso)
    tall = floor - top + _MARGIN * torso
    scale = min(
        width / (right - left + 2 * _MARGIN * torso),
        _FLOOR_LINE * height / tall,
        0.21 * height / torso,
    )
    # A wide group leaves height to spare, and stands in the middle of it.
    floor_line = min(_FLOOR_LINE * height, 0.53 * height + 0.5 * tall * scale)
    placed = (joints - ((left + right) / 2, floor)) * scale + (width / 2, floor_line)
    return placed.astype(np.float32)


def dance_frames(
    joints: np.ndarray, canvas: tuple[int, int] = CANVAS, only: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """BGR frames of `joints` [frames, people, 15, 2] in any unit.

    All of them, or `only` those at these positions, which may lie between frames.
    """
    joints = fitted(joints, canvas)
    standing = Standing.of(joints)
    order = standing.back_to_front()
    outfits = [Outfit.of(dancer_colour(person)) for person in range(joints.shape[1])]
    backdrop = _backdrop(canvas, standing.horizon(canvas[1]))
    positions = np.arange(len(joints)) if only is None else np.asarray(only)
    for frame, poses in zip(nearest(positions), sampled(joints, positions), strict=True):
        picture, people = backdrop.copy(), order[frame]
        poses, sizes = poses[people], standing.sizes[frame, people]
        feet = np.stack([poses[:, MID_HIP, 0], standing.floors[frame, people]], -1)
        draw_shadows(picture, feet, sizes, SHADOW)
        draw_figures(picture, poses, sizes, [outfits[person] for person in people])
        yield picture


def contact_sheet(joints: np.ndarray, frames: np.ndarray, columns: int = 4) -> np.ndarray:
    """Small pictures of `frames` in a grid, which they must fill."""
    pictures = np.array(list(dance_frames(joints, (320, 200), frames)))
    return cv2.vconcat(
        [cv2.hconcat(list(row)) for row in np.split(pictures, len(frames) // columns)]
    )


def _backdrop(canvas: tuple[int, int], horizon: int) -> np.ndarray:
    width, height = canvas
    shades = np.concatenate([np.linspace(*WALL, horizon), np.linspace(*FLOOR, height - horizon)])
    return np.repeat(shades.round().astype(np.uint8)[:, None], width, 1)
