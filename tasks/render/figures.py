"""Anti-aliased figures and skeletons on a BGR canvas."""

from dataclasses import dataclass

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
# Half the width of a limb at each of its three joints, in torsos.
_ARM_RADII, _LEG_RADII = (0.105, 0.085, 0.065), (0.155, 0.115, 0.08)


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


def draw_figure(canvas: np.ndarray, pose: np.ndarray, size: float, outfit: Outfit) -> None:
    """Draw `pose` [15, 2] as a solid body whose torso is `size` pixels long."""
    _limb(canvas, pose[joint.RIGHT_LEG], _LEG_RADII, size, outfit.right)
    _limb(canvas, pose[joint.LEFT_LEG], _LEG_RADII, size, outfit.left)

    corners = pose[[joint.R_SHOULDER, joint.L_SHOULDER, joint.L_HIP, joint.R_HIP]]
    trunk = [cv2.convexHull(_fixed(corners))]
    cv2.fillPoly(canvas, trunk, outfit.body, cv2.LINE_AA, _FRACTION_BITS)
    rounding = max(1, round(0.25 * size))
    cv2.polylines(canvas, trunk, True, outfit.body, rounding, cv2.LINE_AA, _FRACTION_BITS)
    _limb(canvas, pose[[joint.NECK, joint.NOSE]], (0.08, 0.07), size, outfit.body)
    _disc(canvas, pose[joint.NOSE] - (0, 0.06 * size), 0.215 * size, outfit.body)

    _limb(canvas, pose[joint.RIGHT_ARM], _ARM_RADII, size, outfit.right)
    _limb(canvas, pose[joint.LEFT_ARM], _ARM_RADII, size, outfit.left)


def draw_shadow(canvas: np.ndarray, x: float, y: float, size: float, colour: Colour) -> None:
    centre, axes = _fixed(np.array([[x, y], [0.75 * size, 0.09 * size]])).tolist()
    cv2.ellipse(canvas, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA, _FRACTION_BITS)


def draw_skeleton(canvas: np.ndarray, pose: np.ndarray, colour: Colour, label: str) -> None:
    """Draw the seen joints of `pose` [15, 2] as thin lines, with dots on its right side."""
    seen = np.isfinite(pose).all(-1)
    if not seen.any():
        return
    width = max(2, round(min(canvas.shape[:2]) / 200))
    bones = [_fixed(pose[list(bone)]) for bone in joint.BONES if seen[list(bone)].all()]
    for shade, thickness in (((20, 20, 20), width + 2), (colour, width)):
        cv2.polylines(canvas, bones, False, shade, thickness, cv2.LINE_AA, _FRACTION_BITS)
    for right in joint.RIGHT_ARM + joint.RIGHT_LEG:
        if seen[right]:
            _disc(canvas, pose[right], 1.1 * width, (255, 255, 255))
    corner = (int(pose[seen, 0].mean()) - 3 * width, int(pose[seen, 1].min()) - 8 * width)
    for shade, thickness in (((20, 20, 20), width + 2), (colour, width)):
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(canvas, label, corner, font, 0.3 * width, shade, thickness, cv2.LINE_AA)


def _limb(
    canvas: np.ndarray, points: np.ndarray, radii: tuple[float, ...], size: float, colour: Colour
) -> None:
    """Tapered segments through `points` [joints, 2], rounded at each."""
    widths = np.array(radii) * size
    spans = np.diff(points, axis=0)
    normals = spans[:, ::-1] * (1, -1) / (np.hypot(*spans.T)[:, None] + 1e-6)
    start, end = normals * widths[:-1, None], normals * widths[1:, None]
    quads = [points[:-1] + start, points[1:] + end, points[1:] - end, points[:-1] - start]
    for quad in _fixed(np.stack(quads, 1)):
        cv2.fillConvexPoly(canvas, quad, colour, cv2.LINE_AA, _FRACTION_BITS)
    for point, width in zip(points, widths, strict=True):
        _disc(canvas, point, width, colour)


def _disc(canvas: np.ndarray, centre: np.ndarray, radius: float, colour: Colour) -> None:
    fixed_radius = round(radius * 2**_FRACTION_BITS)
    cv2.circle(
        canvas, _fixed(centre).tolist(), fixed_radius, colour, -1, cv2.LINE_AA, _FRACTION_BITS
    )


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_FRACTION_BITS).astype(np.int32)
