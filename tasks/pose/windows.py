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
_TORSO_PX, _SMALL_TORSO_PX = 56, 40
CLOSER_LOOK = 1.13
# In torsos: room for the travel in each frame since a sighting, for hair, and for fast hands.
_MARGIN_A_FRAME, _MAX_MARGIN = 0.04, 0.45
_ABOVE_NOSE, _ROUND_WRIST = 0.2, 0.2
# Map cells on each side. The network misses tiny people unless it sees what is round them.
_CONTEXT, _TINY_CONTEXT, _TINY_TORSO_PX = 0.5, 2, 32
_UNLIKE = 1.8  # torsos in this ratio get windows of their own, even where they overlap
# Few sides, in map cells: OpenVINO spends 10 ms and 4 MB on each size of input that it meets.
_SIDES = np.array([10, 14, 18, 22, 26, 30, 35, 40, 46, 52, 61, 71, 82, 93])
_WRISTS = [joint.R_WRIST, joint.L_WRIST]
_PARENTS, _CHILDREN = np.array([(joint.NECK, joint.MID_HIP), *joint.BONES[1:]]).T
_HANGING = np.isin(_CHILDREN, [joint.MID_HIP, joint.R_KNEE, joint.L_KNEE, *joint.ANKLES])
# How far an unseen joint may lie from its parent, in torsos: to each side, below and above.
_ASIDE = np.where(_HANGING, 0, 0.3 * HUMAN_BONES)
_BELOW = np.where(_HANGING, HUMAN_BONES, _ASIDE)
_ABOVE = np.where(np.isin(_CHILDREN, _WRISTS), HUMAN_BONES, _ASIDE)  # raised out of its window
_UP_LEFT, _DOWN_RIGHT = np.stack([_ASIDE, _ABOVE], 1), np.stack([_ASIDE, _BELOW], 1)
_CALL_PX = 11_000  # what one more window costs in fixed work and in rounding up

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
        margin = min(_MARGIN_A_FRAME * abs(frame - self.frame), _MAX_MARGIN)
        (left, top, right, bottom), margin_px = self.box, margin * self.torso_px
        return left - margin_px, top - margin_px, right + margin_px, bottom + margin_px

    def is_among(self, others: list[Self]) -> bool:
        x, y = sum(self.box[::2]) / 2, sum(self.box[1::2]) / 2
        return any(
            _overlap(other.reach(self.frame), (x, y, x, y))
            and _alike(other.torso_px, self.torso_px)
            for other in others
        )


@dataclass(frozen=True)
class Window:
    """A part of the frame resized to `size`. It lies on the grid of the network's cells, so that
    a window that moves does not make still joints tremble."""

    size: tuple[int, int]
    rows: slice
    columns: slice
    box: Box  # round the people that it is for
    torso_px: float  # the smallest of them


def people_of(keypoints: np.ndarray, frame: int) -> list[Person]:
    """Those of `keypoints` [people, 15, 3] who are more than a scrap."""
    joints = keypoints[np.isfinite(keypoints[..., 0]).sum(-1) >= _MIN_JOINTS, :, :2]
    torsos = _torsos(joints)
    sized = zip(_boxes(joints, torsos).tolist(), torsos.tolist(), strict=True)
    return [Person(tuple(box), torso, frame) for box, torso in sized if torso > 0]


def windows_for(
    expected: list[Person], scouted: list[Person], frame: int, size: tuple[int, int], area: int
) -> list[Window]:
    """Windows of a frame of `size`: the whole of it at `area`, if nobody is `expected`.

    The `scouted` set the scale, so that it seldom changes.
    """
    if not expected:
        return [_window(((0, 0, *size), math.nan), size, input_size(*size, area))]
    reaches = [(person.reach(frame), person.torso_px) for person in expected]
    windows = []
    for box, torso in _grouped(reaches, size, area):
        alike = (one for one in scouted if _overlap(one.box, box) and _alike(one.torso_px, torso))
        steady_torso = min((one.torso_px for one in alike), default=torso)
        windows.append(_window((box, torso), size, _size_for(steady_torso, size, area)))
    return windows


def belong_to(window: Window, windows: list[Window], keypoints: np.ndarray) -> np.ndarray:
    """Which of the `keypoints` [people, 15, 3] found in `window` no other of `windows` is for."""
    if len(windows) == 1:
        return np.ones(len(keypoints), bool)
    middles, torsos = mean_of_seen(keypoints[..., :2], 1).tolist(), _torsos(keypoints)

    def owner(x: float, y: float, torso: float) -> Window:
        around = (one for one in windows if _overlap(one.box, (x, y, x, y)))
        return min(around, key=lambda one: _ratio(one.torso_px, torso), default=window)

    owners = (owner(x, y, torso) for (x, y), torso in zip(middles, torsos, strict=True))
    return np.array([one is window for one in owners], bool)


def _torsos(joints: np.ndarray) -> np.ndarray:
    """`pose_size` [people], or for a close-up what its short bones suggest."""
    torsos = pose_size(joints)
    if np.isfinite(torsos).all():
        return torsos
    any_bone = np.fmax.reduce(joint.bone_lengths(joints) / HUMAN_BONES, -1)
    return np.where(np.isnan(torsos), any_bone, torsos)


def _ratio(torso: float, other: float) -> float:
    return max(torso, other) / max(min(torso, other), 1)


def _alike(torso: float, other: float) -> bool:
    return _ratio(torso, other) < _UNLIKE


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
            tangled = _overlap(group[0], other[0]) and _alike(group[1], other[1])
            if tangled or work(both) < work(group) + work(other):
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


def _boxes(joints: np.ndarray, torsos: np.ndarray) -> np.ndarray:
    """[people, 4] round `joints` [people, 15, 2], and where unseen ones are likely to be."""
    low, high, torsos = joints.copy(), joints.copy(), torsos[:, None, None]
    parents, children = joints[:, _PARENTS], joints[:, _CHILDREN]
    unseen = np.isnan(children)
    low[:, _CHILDREN] = np.where(unseen, parents - torsos * _UP_LEFT, children)
    high[:, _CHILDREN] = np.where(unseen, parents + torsos * _DOWN_RIGHT, children)
    low[:, joint.NOSE, 1] -= _ABOVE_NOSE * torsos[:, 0, 0]
    low[:, _WRISTS] -= _ROUND_WRIST * torsos
    high[:, _WRISTS] += _ROUND_WRIST * torsos
    return np.concatenate([np.fmin.reduce(low, 1), np.fmax.reduce(high, 1)], 1)


def _window(group: _Group, frame_size: tuple[int, int], size: tuple[int, int]) -> Window:
    tiny = group[1] * size[0] / frame_size[0] < _TINY_TORSO_PX
    spans, context = [], _TINY_CONTEXT if tiny else _CONTEXT
    for axis in (1, 0):
        n_cells = size[axis] // STRIDE
        low, high = (
            min(max(edge / frame_size[axis], 0), 1) * n_cells for edge in group[0][axis::2]
        )
        side = int(_SIDES[high - low + 2 * context <= _SIDES].min(initial=n_cells))
        start = min(max(round((low + high - side) / 2), 0), n_cells - side)
        spans.append(slice(start * STRIDE, (start + side) * STRIDE))
    return Window(size, spans[0], spans[1], *group)


def _overlap(box: Box, other: Box) -> bool:
    return box[0] <= other[2] and other[0] <= box[2] and box[1] <= other[3] and other[1] <= box[3]
