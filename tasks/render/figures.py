"""Anti-aliased figures and skeletons on a BGR canvas."""

from collections.abc import Sequence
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
_SMOOTH = cv2.LINE_AA, _FRACTION_BITS
# Half the width of the body at each joint, in torsos.
RADII = np.array([0.07, 0.08, *(0.105, 0.085, 0.065) * 2, 0, *(0.155, 0.115, 0.08) * 2])
_HEAD_RADIUS, _HEAD_RISE, _TRUNK_ROUNDING = 0.215, 0.06, 0.25
_TRUNK = [joint.R_SHOULDER, joint.L_SHOULDER, joint.L_HIP, joint.R_HIP]
_BONE_TO = {child: bone for bone, child in enumerate(joint.CHILDREN)}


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
    draw_figures(canvas, pose[None], np.array([size]), [outfit])


def draw_figures(
    canvas: np.ndarray, poses: np.ndarray, sizes: np.ndarray, outfits: Sequence[Outfit]
) -> None:
    """Draw the seen parts of `poses` [people, 15, 2], each person over those before."""
    # Everyone's shapes at once: for one limb at a time, NumPy costs more than the drawing.
    seen = np.isfinite(poses).all(-1)
    poses, radii = np.where(seen[..., None], poses, 0), RADII * sizes[:, None]
    starts, ends = poses[:, joint.PARENTS], poses[:, joint.CHILDREN]
    spans = ends - starts
    normals = spans[..., ::-1] * (1, -1) / (np.hypot(spans[..., :1], spans[..., 1:]) + 1e-6)
    near, far = normals * radii[:, joint.PARENTS, None], normals * radii[:, joint.CHILDREN, None]
    quads = _fixed(np.stack([starts + near, ends + far, ends - far, starts - near], 2))
    points = _fixed(poses)
    centres, fixed_radii = points.tolist(), _fixed(radii).tolist()

    def limb(person: int, chain: list[int], colour: Colour) -> None:
        for child in chain[1:]:
            bone = _BONE_TO[child]
            if seen[person, child] and seen[person, joint.PARENTS[bone]]:
                cv2.fillConvexPoly(canvas, quads[person, bone], colour, *_SMOOTH)
        for one in chain:
            if seen[person, one]:
                centre, radius = centres[person][one], fixed_radii[person][one]
                cv2.circle(canvas, centre, radius, colour, -1, *_SMOOTH)

    for person, (size, outfit) in enumerate(zip(sizes.tolist(), outfits, strict=True)):
        limb(person, joint.RIGHT_LEG, outfit.right)
        limb(person, joint.LEFT_LEG, outfit.left)
        if len(corners := points[person, _TRUNK][seen[person, _TRUNK]]):
            trunk, rounding = [cv2.convexHull(corners)], max(1, round(_TRUNK_ROUNDING * size))
            cv2.fillPoly(canvas, trunk, outfit.body, *_SMOOTH)
            cv2.polylines(canvas, trunk, True, outfit.body, rounding, *_SMOOTH)
        limb(person, [joint.NECK, joint.NOSE], outfit.body)
        if seen[person, joint.NOSE]:
            head = poses[person, joint.NOSE] - (0, _HEAD_RISE * size)
            _disc(canvas, head, _HEAD_RADIUS * size, outfit.body)
        limb(person, joint.RIGHT_ARM, outfit.right)
        limb(person, joint.LEFT_ARM, outfit.left)


def draw_shadow(canvas: np.ndarray, x: float, y: float, size: float, colour: Colour) -> None:
    centre, axes = _fixed(np.array([[x, y], [0.75 * size, 0.09 * size]])).tolist()
    cv2.ellipse(canvas, centre, axes, 0, 0, 360, colour, -1, *_SMOOTH)


def draw_skeleton(canvas: np.ndarray, pose: np.ndarray, colour: Colour, label: str) -> None:
    """Draw the seen joints of `pose` [15, 2] as thin lines, with dots on its right side."""
    seen = np.isfinite(pose).all(-1)
    if not seen.any():
        return
    width = max(2, round(min(canvas.shape[:2]) / 200))
    bones = [_fixed(pose[list(bone)]) for bone in joint.BONES if seen[list(bone)].all()]
    for shade, thickness in (((20, 20, 20), width + 2), (colour, width)):
        cv2.polylines(canvas, bones, False, shade, thickness, *_SMOOTH)
    for right in joint.RIGHT_ARM + joint.RIGHT_LEG:
        if seen[right]:
            _disc(canvas, pose[right], 1.1 * width, (255, 255, 255))
    corner = (int(pose[seen, 0].mean()) - 3 * width, int(pose[seen, 1].min()) - 8 * width)
    for shade, thickness in (((20, 20, 20), width + 2), (colour, width)):
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(canvas, label, corner, font, 0.3 * width, shade, thickness, cv2.LINE_AA)


def _disc(canvas: np.ndarray, centre: np.ndarray, radius: float, colour: Colour) -> None:
    fixed_radius = round(radius * 2**_FRACTION_BITS)
    cv2.circle(canvas, _fixed(centre).tolist(), fixed_radius, colour, -1, *_SMOOTH)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_FRACTION_BITS).astype(np.int32)
