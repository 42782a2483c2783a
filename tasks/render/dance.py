"""A dance, and its pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from syncdance.body import apparent_size, floor_height
from syncdance.skeleton import MID_HIP
from syncdance.tasks.render.figures import Outfit, dancer_colour, draw_figure, draw_shadow

CANVAS = (1280, 720)
_WALL, _FLOOR, _SHADOW = ((44, 26, 22), (76, 48, 42)), ((62, 42, 38), (40, 28, 26)), (34, 23, 21)
_FLOOR_LINE, _HORIZON = 0.86, 0.74  # shares of the height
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
    torso = np.nanmedian(apparent_size(joints[:, 0]))
    (left, top), (right, bottom) = np.nanmin(joints, (0, 1, 2)), np.nanmax(joints, (0, 1, 2))
    floor = max(np.nanmedian(floor_height(joints[:, 0])), bottom - 0.4 * torso)
    scale = min(
        width / (right - left + 2 * _MARGIN * torso),
        _FLOOR_LINE * height / (floor - top + _MARGIN * torso),
        0.21 * height / torso,
    )
    placed = (joints - ((left + right) / 2, floor)) * scale + (width / 2, _FLOOR_LINE * height)
    return placed.astype(np.float32)


def dance_frames(
    joints: np.ndarray, canvas: tuple[int, int] = CANVAS, only: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """BGR frames of `joints` [frames, people, 15, 2] in any unit: all, or `only` these."""
    joints = fitted(joints, canvas)
    sizes, floors = (
        np.stack([measure(person) for person in joints.swapaxes(0, 1)], 1)
        for measure in (apparent_size, floor_height)
    )
    outfits = [Outfit.of(dancer_colour(person)) for person in range(joints.shape[1])]
    backdrop = _backdrop(canvas)
    for frame in range(len(joints)) if only is None else only:
        picture = backdrop.copy()
        poses, size, floor = joints[frame], sizes[frame], floors[frame]
        # The lead is drawn last, and so in front.
        present = np.flatnonzero(np.isfinite(poses).all((1, 2)))[::-1]
        for person in present:
            x, y = poses[person, MID_HIP, 0], floor[person] + 0.08 * size[person]
            draw_shadow(picture, x, y, size[person], _SHADOW)
        for person in present:
            draw_figure(picture, poses[person], size[person], outfits[person])
        yield picture


def contact_sheet(joints: np.ndarray, frames: np.ndarray, columns: int = 4) -> np.ndarray:
    """Small pictures of `frames` in a grid, which they must fill."""
    pictures = np.array(list(dance_frames(joints, (320, 200), frames)))
    return cv2.vconcat(
        [cv2.hconcat(list(row)) for row in np.split(pictures, len(frames) // columns)]
    )


def _backdrop(canvas: tuple[int, int]) -> np.ndarray:
    width, height = canvas
    n_wall = round(_HORIZON * height)
    shades = np.concatenate([np.linspace(*_WALL, n_wall), np.linspace(*_FLOOR, height - n_wall)])
    return np.repeat(shades.round().astype(np.uint8)[:, None], width, 1)
