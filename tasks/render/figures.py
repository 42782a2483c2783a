"""Anti-aliased figures and skeletons on a BGR canvas."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from syncdance import skeleton as joint

Colour = tuple[int, int, int]  # blue, green, red

COLOURS: tuple[Colour, ...] = (
    (110, 96, 255), (232, 200, 64), (84, 196, 255), (140, 220, 110), (250, 140, 186),
    (200, 130, 255), (255, 160, 90), (70, 230, 210), (60, 140, 245), (200, 235, 150),
    (225, 225, 225), (150, 160, 200), (235, 110, 130),
)  # fmt: skip

_FRACTION_BITS = 4  # OpenCV draws between pixels when coordinates come in fixed point
_SMOOTH = cv2.LINE_AA, _FRACTION_BITS
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)
_OUTLINE: Colour = (20, 20, 20)


@dataclass(frozen=True)
class Part:
    """A piece of a figure: the convex hull of a disc at each of its joints. In torsos."""

    shade: str  # which of the outfit's
    joints: Sequence[int]
    radii: Sequence[float]
    rise: float = 0  # above the joints


def _limb(shade: str, joints: list[int], radii: tuple[float, float, float]) -> tuple[Part, Part]:
    return Part(shade, joints[:2], radii[:2]), Part(shade, joints[1:], radii[1:])


_ARM, _LEG = (0.105, 0.085, 0.065), (0.155, 0.115, 0.08)
# From back to front. Videos and pages both draw from this table.
PARTS = (
    *_limb("right", joint.RIGHT_LEG, _LEG),
    *_limb("left", joint.LEFT_LEG, _LEG),
    Part("body", [joint.R_SHOULDER, joint.L_SHOULDER, joint.L_HIP, joint.R_HIP], [0.13] * 4),
    Part("body", [joint.NECK, joint.NOSE], [0.08, 0.07]),
    Part("body", [joint.NOSE], [0.215], rise=0.06),
    *_limb("right", joint.RIGHT_ARM, _ARM),
    *_limb("left", joint.LEFT_ARM, _ARM),
)
SHADOW_DROP, SHADOW_RADII = 0.08, (0.75, 0.09)  # torsos under the ankles; across and down

# Points round every disc of every part: their joints, their places from them, and each part's run.
_RIM_JOINTS = np.repeat([one for part in PARTS for one in part.joints], len(_CIRCLE))
_RIMS = np.concatenate([size * _CIRCLE - (0, part.rise) for part in PARTS for size in part.radii])
_RIM_ENDS = np.cumsum([0, *(len(part.joints) * len(_CIRCLE) for part in PARTS)]).tolist()
_RIM_RUNS = [slice(*ends) for ends in pairwise(_RIM_ENDS)]


@dataclass(frozen=True)
class Outfit:
    body: Colour
    right: Colour
    left: Colour

    @classmethod
    def of(cls, colour: Colour) -> "Outfit":
        """Shades of `colour` that keep crossing limbs apart."""
        return cls(colour, blend(colour, (0, 0, 0), 0.24), blend(colour, (255, 255, 255), 0.3))


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    blue, green, red = (round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))
    return blue, green, red


def dancer_colour(dancer: int) -> Colour:
    return COLOURS[dancer % len(COLOURS)]


def draw_figures(
    canvas: np.ndarray, poses: np.ndarray, sizes: np.ndarray, outfits: Sequence[Outfit]
) -> None:
    """Draw the seen parts of `poses` [people, 15, 2], each person over those before.

    `sizes` [people] are their torsos in pixels.
    """
    # Everyone's points at once, and one polygon a part: calls cost more than the pixels do.
    seen = np.isfinite(poses).all(-1)
    centres = np.where(seen[..., None], poses, 0).take(_RIM_JOINTS, 1)
    rims = _fixed(centres + sizes[:, None, None] * _RIMS)
    for rim, own, outfit in zip(rims, seen, outfits, strict=True):
        shown = None if own.all() else own[_RIM_JOINTS]
        for part, run in zip(PARTS, _RIM_RUNS, strict=True):
            if len(points := rim[run] if shown is None else rim[run][shown[run]]):
                colour = getattr(outfit, part.shade)
                cv2.fillConvexPoly(canvas, cv2.convexHull(points), colour, *_SMOOTH)


def draw_shadows(canvas: np.ndarray, feet: np.ndarray, sizes: np.ndarray, colour: Colour) -> None:
    """Under those of `feet` [people, 2] that are seen."""
    outlines = feet[:, None] + sizes[:, None, None] * (_CIRCLE * SHADOW_RADII + (0, SHADOW_DROP))
    for outline in _fixed(outlines[np.isfinite(feet).all(-1)]):
        cv2.fillConvexPoly(canvas, outline, colour, *_SMOOTH)


def draw_skeleton(canvas: np.ndarray, pose: np.ndarray, colour: Colour, label: str) -> None:
    """Draw the seen joints of `pose` [15, 2] as thin lines, with dots on its right side."""
    seen = np.isfinite(pose).all(-1)
    if not seen.any():
        return
    width = max(2, round(min(canvas.shape[:2]) / 200))
    bones = [_fixed(pose[list(bone)]) for bone in joint.BONES if seen[list(bone)].all()]
    strokes = (_OUTLINE, width + 2), (colour, width)
    for shade, thickness in strokes:
        cv2.polylines(canvas, bones, False, shade, thickness, *_SMOOTH)
    for right in joint.RIGHT_ARM + joint.RIGHT_LEG:
        if seen[right]:
            dot = _fixed(pose[right] + 1.1 * width * _CIRCLE)
            cv2.fillConvexPoly(canvas, dot, (255, 255, 255), *_SMOOTH)
    corner = (int(pose[seen, 0].mean()) - 3 * width, int(pose[seen, 1].min()) - 8 * width)
    for shade, thickness in strokes:
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(canvas, label, corner, font, 0.3 * width, shade, thickness, cv2.LINE_AA)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_FRACTION_BITS).astype(np.int32)
