"""Which parts of a frame the network must see, and how large, to measure the people expected."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from syncdance import skeleton as joint
from syncdance.body import HUMAN_BONES, mean_of_seen, pose_size
from syncdance.tasks.pose.decoder import STRIDE
from syncdance.tasks.pose.network import input_size

_MIN_JOINTS = 4  # a head and shoulders
# Of a torso in the network's pixels: larger people are shrunk to the first, and those below the
# second get a closer look than the whole frame gives them.
_TORSO_PX, _SMALL_TORSO_PX = 70, 40
CLOSER_LOOK = 1.13
# In torsos: room for hands and shoes, and for the travel in each frame since a sighting.
_MARGIN, _MARGIN_A_FRAME, _MAX_MARGIN = 0.15, 0.04, 0.6
_ABOVE_NOSE, _UNSEEN_SPREAD = 0.2, 0.3  # torsos, and bones
# Few sides, in map cells: OpenVINO spends 10 ms and 4 MB on each size of input that it meets.
_SIDES = np.array([10, 14, 18, 22, 26, 30, 35, 40, 46, 52, 61, 71, 82, 93])
_HANGING = {joint.MID_HIP, *joint.LOWER_BODY} - {joint.R_HIP, joint.L_HIP}
_CALL_PX = 8000  # what one more window costs in fixed work and in rounding up

Box = tuple[float, ...]  # left, top, right and bottom, in the frame's pixels
_Group = tuple[Box, float]  # with its smallest torso


@dataclass(frozen=True)
class Person:
    """Where and when someone was seen."""

    box: Box
    torso_px: float
    frame: int

    def reach(self, frame: int) -> Box:
        """The box that should hold them in another frame."""
        margin = min(_MARGIN + _MARGIN_A_FRAME * abs(frame - self.frame), _MAX_MARGIN)
        (left, top, right, bottom), margin_px = self.box, margin * self.torso_px
        return left - margin_px, top - margin_px, right + margin_px, bottom + margin_px

    def is_among(self, others: list[Self]) -> bool:
        x, y = sum(self.box[::2]) / 2, sum(self.box[1::2]) / 2
        return any(
            _overlap(other.reach(self.frame), (x, y, x, y)) and other.torso_px > 0.7 * self.torso_px
            for other in others
        )


@dataclass(frozen=True)
class Window:
    """A part of the frame resized to `size`. It lies on the grid of the network's cells, so that
    a window that moves does not make still joints tremble."""

    size: tuple[int, int]
    rows: slice
    columns: slice
    box: Box  # what it answers for; no two windows share any

    def owns(self, keypoints: np.ndarray) -> np.ndarray:
        """Which of `keypoints` [people, joints, 3] have their middle in its box [people]."""
        middle = mean_of_seen(keypoints[..., :2], 1)
        return np.all((middle >= self.box[:2]) & (middle <= self.box[2:]), axis=-1)


def people_of(keypoints: np.ndarray, frame: int) -> list[Person]:
    """Those of `keypoints` [people, 15, 3] who are more than a scrap."""
    joints = keypoints[np.isfinite(keypoints[..., 0]).sum(-1) >= _MIN_JOINTS, :, :2]
    torsos = pose_size(joints)
    if np.isnan(torsos).any():
        any_bone = np.fmax.reduce(joint.bone_lengths(joints) / HUMAN_BONES, -1)
        torsos = np.where(np.isnan(torsos), any_bone, torsos)
    return [
        Person(_box(own, torso), float(torso), frame)
        for own, torso in zip(joints, torsos, strict=True)
        if torso > 0
    ]


def windows_for(
    expected: list[Person], scouted: list[Person], frame: int, size: tuple[int, int], area: int
) -> list[Window]:
    """Windows of a frame of `size`: the whole of it at `area`, if nobody is `expected`.

    The `scouted` set the scale, so that it seldom changes.
    """
    if not expected:
        return [_window((0, 0, *size), size, input_size(*size, area))]
    reaches = [(person.reach(frame), person.torso_px) for person in expected]
    windows = []
    for box, torso in _grouped(reaches, size, area):
        torso = min((one.torso_px for one in scouted if _overlap(one.box, box)), default=torso)
        windows.append(_window(box, size, _size_for(torso, size, area)))
    return windows


def _grouped(groups: list[_Group], frame_size: tuple[int, int], area: int) -> list[_Group]:
    """Joins the groups that overlap, and those that one window shows for less work than two."""

    def work(group: _Group) -> float:
        (left, top, right, bottom), torso_px = group
        return (right - left) * (bottom - top) * _scale(torso_px, frame_size, area) ** 2 + _CALL_PX

    apart: list[_Group] = []
    while groups:
        group = groups.pop()
        for index, other in enumerate(apart):
            box = (*map(min, group[0][:2], other[0][:2]), *map(max, group[0][2:], other[0][2:]))
            both = box, min(group[1], other[1])
            if _overlap(group[0], other[0]) or work(both) < work(group) + work(other):
                groups.append(both)
                del apart[index]
                break
        else:
            apart.append(group)
    return apart


def _scale(torso_px: float, frame_size: tuple[int, int], area: int) -> float:
    whole = math.sqrt(area / math.prod(frame_size))
    small = torso_px * whole < _SMALL_TORSO_PX
    return whole * CLOSER_LOOK if small else min(whole, _TORSO_PX / torso_px)


def _size_for(torso_px: float, frame_size: tuple[int, int], area: int) -> tuple[int, int]:
    """What to resize the frame to. Its short side is one of `_SIDES`, as windows often span it."""
    scale, short = _scale(torso_px, frame_size, area), min(frame_size)
    side = STRIDE * _SIDES[abs(np.log(STRIDE * _SIDES / (scale * short))).argmin()]
    return input_size(*frame_size, math.prod(frame_size) * (side / short) ** 2)


def _box(joints: np.ndarray, torso: float) -> Box:
    """Round `joints` [15, 2], and round where the unseen ones are likely to be."""
    low, high = joints.copy(), joints.copy()
    if np.isnan(joints).any():
        bones = ((joint.NECK, joint.MID_HIP), *joint.BONES[1:])
        for (parent, child), length in zip(bones, HUMAN_BONES * torso, strict=True):
            if np.isnan(joints[child, 0]):
                drop, spread = (length, 0) if child in _HANGING else (0, length * _UNSEEN_SPREAD)
                low[child] = low[parent] - spread
                high[child] = high[parent] + (spread, spread + drop)
    low[joint.NOSE, 1] -= _ABOVE_NOSE * torso
    return (*np.fmin.reduce(low).tolist(), *np.fmax.reduce(high).tolist())


def _window(box: Box, frame_size: tuple[int, int], size: tuple[int, int]) -> Window:
    spans = []
    for axis in (1, 0):
        n_cells = size[axis] // STRIDE
        low, high = (min(max(edge / frame_size[axis], 0), 1) * n_cells for edge in box[axis::2])
        side = int(_SIDES[high - low - 1 <= _SIDES].min(initial=n_cells))
        start = min(max(round((low + high - side) / 2), 0), n_cells - side)
        spans.append(slice(start * STRIDE, (start + side) * STRIDE))
    return Window(size, spans[0], spans[1], box)


def _overlap(box: Box, other: Box) -> bool:
    return box[0] <= other[2] and other[0] <= box[2] and box[1] <= other[3] and other[1] <= box[3]
