"""Planar BVH, in metres: X right, Y up and Z toward the camera.

Joints turn about Z only. A limb that points at the camera shortens through its position channels,
so the file keeps the 2D dance exactly and invents no depth for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from syncdance import skeleton as joint
from syncdance.body import HUMAN_BONES, interpolate_gaps, mean_of_seen
from syncdance.clock import FPS
from syncdance.tasks.render.retiming import positions_at, sampled
from syncdance.tasks.render.standing import Standing

TORSO_M = 0.52  # which makes a body about 1.7 m tall
ANKLE_M = 0.07  # above the sole
_CAMERA_DISTANCE_M = 5.0  # to the front row; a guess, which sets only how far apart rows stand
_SPINE = joint.N_JOINTS  # halfway up the torso; rigs hang the arms from it
_UP, _DOWN, _LEFT, _RIGHT = 1j, -1j, 1, -1  # points are x + iy, and the dancer faces us
_CHANNELS = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
_REST_DIRECTIONS = np.array(
    [_UP, _UP, *[_RIGHT] * 3, *[_LEFT] * 3, _RIGHT, _DOWN, _DOWN, _LEFT, _DOWN, _DOWN]
)  # a T-pose, in the order of `BONES`


@dataclass(frozen=True)
class _Node:
    name: str
    point: int
    children: tuple["_Node", ...] = ()  # it turns to face the first
    tip: complex = 0  # where its bone ends, if it has no children


def _limb(side: str, names: tuple[str, ...], points: list[int], tip: complex) -> _Node:
    rest = (_limb(side, names[1:], points[1:], tip),) if names[1:] else ()
    return _Node(side + names[0], points[0], rest, tip)


_ARM, _LEG = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot")
_UPPER_BODY = (
    _Node("Neck", joint.NECK, (_Node("Head", joint.NOSE, tip=0.14 * _UP),)),
    _limb("Left", _ARM, joint.LEFT_ARM, 0.15 * _LEFT),
    _limb("Right", _ARM, joint.RIGHT_ARM, 0.15 * _RIGHT),
)
_LEGS = (
    _limb("Left", _LEG, joint.LEFT_LEG, ANKLE_M * _DOWN),
    _limb("Right", _LEG, joint.RIGHT_LEG, ANKLE_M * _DOWN),
)
_HIPS = _Node("Hips", joint.MID_HIP, (_Node("Spine", _SPINE, _UPPER_BODY), *_LEGS))


def bvh_texts(joints: np.ndarray, fps: float) -> Iterator[str]:
    """A file's text for each dancer of `joints` [frames, people, 15, 2], all on one stage."""
    standing = Standing.of(joints)
    joints = np.stack(list(map(_completed, joints.swapaxes(0, 1), standing.sizes.T)), 1)
    # Slower than the measured size, whose wobble would make bodies breathe and feet slide.
    sizes = median_filter(standing.sizes, 4 * FPS, mode="reflect", axes=0)
    sizes = gaussian_filter1d(sizes, FPS / 4, axis=0, mode="nearest")
    floors = Standing.of(joints).floors
    middle = np.nanmedian(mean_of_seen(joints[:, :, joint.MID_HIP, 0], 1))
    # Whoever looks smaller is as large as the others, and further away.
    typical = np.median(sizes, 0)
    depths = _CAMERA_DISTANCE_M * (1 - typical.max() / typical)

    for dancer, depth in enumerate(depths):
        origin = np.stack([np.full(len(joints), middle), floors[:, dancer]], -1)[:, None]
        metres = (joints[:, dancer] - origin) * (TORSO_M, -TORSO_M) / sizes[:, dancer, None, None]
        metres = np.nan_to_num(metres)  # one who is never seen lies in a point
        sunk = metres[:, joint.ANKLES, 1].min(-1).clip(max=0)
        metres[..., 1] += ANKLE_M - sunk[:, None]
        rest = _with_spine(_rest_pose(metres))
        timed = sampled(metres[:, None], positions_at(fps, len(metres)))[:, 0]
        motion = np.column_stack(list(_channels(_HIPS, _with_spine(timed @ (1, 1j)), rest)))
        motion[:, 2] = depth
        row = " ".join(["%.4f %.4f %.4g %.3f 0 0"] * (motion.shape[1] // 4))
        lines = ["HIERARCHY", *_hierarchy(_HIPS, rest), "MOTION", f"Frames: {len(motion)}"]
        lines += [f"Frame Time: {1 / fps:.9f}", *(row % tuple(frame) for frame in motion.tolist())]
        yield "\n".join(lines) + "\n"


def _completed(joints: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`joints` [frames, 15, 2] with bones bridged over gaps, and at rest if never seen."""
    bones = interpolate_gaps(joint.bone_vectors(joints) @ (1, 1j))
    at_rest = _REST_DIRECTIONS.conj() * HUMAN_BONES * sizes[:, None]
    body = _assembled(np.where(np.isnan(bones), at_rest, bones))
    body = np.stack([body.real, body.imag], -1)
    hips = interpolate_gaps(mean_of_seen(joints - body, 1))
    return np.where(np.isnan(joints), body + hips[:, None], joints)


def _rest_pose(metres: np.ndarray) -> np.ndarray:
    """[15] points. Bones only ever look shorter than they are, so a high rank is their length."""
    lengths = np.percentile(joint.bone_lengths(metres), 90, axis=0)
    other_side = joint.bone_to(*(joint.MIRROR[child] for child in joint.CHILDREN))
    return _assembled(_REST_DIRECTIONS * np.maximum(lengths, lengths[other_side]).clip(0.02))


def _assembled(bones: np.ndarray) -> np.ndarray:
    """Bones [..., 14] to points [..., 15] about the mid-hip."""
    points = np.zeros((*bones.shape[:-1], joint.N_JOINTS), complex)
    for bone, (parent, child) in enumerate(joint.BONES):
        points[..., child] = points[..., parent] + bones[..., bone]
    return points


def _with_spine(points: np.ndarray) -> np.ndarray:
    spine = points[..., [joint.MID_HIP, joint.NECK]].mean(-1, keepdims=True)
    return np.concatenate([points, spine], -1)


def _channels(
    node: _Node,
    points: np.ndarray,
    rest: np.ndarray,
    origin: np.ndarray | float = 0.0,
    turned: np.ndarray | float = 0.0,
) -> Iterator[np.ndarray]:
    """x, y, z and degrees [frames] of `node` and all below it, in its parent's axes."""
    here = points[:, node.point]
    turn = turned + np.zeros(len(points))  # hands and head follow their parent
    if node.children:
        aim = node.children[0].point
        # Unwrapped, so that a program that interpolates takes the short way round.
        turn = np.unwrap(np.angle((points[:, aim] - here) / (rest[aim] - rest[node.point])))
    elif node.point in joint.ANKLES:
        turn = np.zeros(len(points))  # soles stay level
    offset = (here - origin) * np.exp(-1j * turned)
    yield from (offset.real, offset.imag, np.zeros(len(points)), np.degrees(turn - turned))
    for child in node.children:
        yield from _channels(child, points, rest, here, turn)


def _hierarchy(node: _Node, rest: np.ndarray, parent: _Node | None = None) -> list[str]:
    body = [_offset(rest[node.point] - rest[parent.point] if parent else 0), _CHANNELS]
    for child in node.children:
        body += _hierarchy(child, rest, node)
    if not node.children:
        body += _block("End Site", [_offset(node.tip)])
    return _block(f"{'JOINT' if parent else 'ROOT'} {node.name}", body)


def _block(head: str, body: list[str]) -> list[str]:
    return [head, "{", *(f"\t{line}" for line in body), "}"]


def _offset(point: complex) -> str:
    return f"OFFSET {point.real + 0:.4f} {point.imag + 0:.4f} 0"
