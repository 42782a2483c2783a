"""OpenPose's 18-joint skeleton as ControlNet and ComfyUI take it: in JSON, and in pictures."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from syncdance.tasks.pose.layouts import OUR_JOINTS_IN
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.retiming import nearest, positions_at, sampled
from syncdance.tasks.render.standing import Standing

# Ours for each of OpenPose's first 14. We have no eyes or ears, and it has no mid-hip.
JOINT_ORDER = [OUR_JOINTS_IN[18].index(place) for place in range(14)]
LIMBS = (
    (1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7),
    (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13), (1, 0),
)  # fmt: skip
# Joint i and limb i have hue i of 18 round the colour wheel. Blue, green, red.
_WHEEL = 85 * np.clip(abs((np.arange(14)[:, None] + (6, 12, 0)) % 18 - 9) - 3, 0, 3)
JOINT_COLOURS, LIMB_COLOURS = _WHEEL.tolist(), (_WHEEL * 3 // 5).tolist()
RADIUS = 4  # pixels, at any size of canvas, as ControlNet draws them
_UNSEEN_FACE = [0.0] * 3 * 4


def write_openpose_json(
    joints: np.ndarray, out: Path, canvas: tuple[int, int], markers: Markers, fps: float
) -> None:
    """A list with an object for each frame of `joints` [frames, people, 15, 2] in pixels."""
    joints = sampled(joints, positions_at(fps, len(joints)))
    marks = markers.by_frame(len(joints), fps)
    with out.open("w") as file:
        for number, poses in enumerate(joints):
            people = [
                {
                    "person_id": [person],
                    "pose_keypoints_2d": pose.ravel().tolist() + _UNSEEN_FACE,
                    "face_keypoints_2d": [],
                    "hand_left_keypoints_2d": [],
                    "hand_right_keypoints_2d": [],
                }
                for person, pose in enumerate(_as_keypoints(poses))
                if pose.any()
            ]
            frame = {"people": people, "canvas_width": canvas[0], "canvas_height": canvas[1]}
            frame |= {"time_s": round(number / fps, 6)}
            frame |= {name: bool(marked[number]) for name, marked in marks.items()}
            file.write((",\n" if number else "[") + json.dumps(frame, separators=(",", ":")))
        file.write("]\n")


def _as_keypoints(poses: np.ndarray) -> np.ndarray:
    """[people, 15, 2] to [people, 14, 3]. ComfyUI drops any joint whose confidence is under 1."""
    poses = poses[:, JOINT_ORDER]
    seen = np.isfinite(poses).all(-1, keepdims=True)
    return np.where(seen, np.concatenate([poses, seen], -1, dtype=float).round(2), 0)


def openpose_frames(
    joints: np.ndarray, canvas: tuple[int, int], positions: np.ndarray
) -> Iterator[np.ndarray]:
    """BGR frames at `positions` of `joints` [frames, people, 15, 2] in the canvas's pixels."""
    order = Standing.of(joints).back_to_front()[nearest(positions)]
    for people, poses in zip(order, sampled(joints, positions), strict=True):
        picture = np.zeros((*canvas[::-1], 3), np.uint8)
        _draw(picture, poses[people][:, JOINT_ORDER])
        yield picture


def _draw(picture: np.ndarray, poses: np.ndarray) -> None:
    """`poses` [people, 14, 2]. Limbs are ellipses and nothing is smoothed, as in training."""
    starts, ends = np.moveaxis(poses[:, LIMBS], 2, 0)
    across, down = np.moveaxis(starts - ends, -1, 0)
    shapes = [(starts + ends) / 2, np.hypot(across, down) / 2, np.degrees(np.arctan2(down, across))]
    for limbs, points in zip(np.dstack(shapes).tolist(), poses.tolist(), strict=True):
        for (x, y, reach, angle), colour in zip(limbs, LIMB_COLOURS, strict=False):
            if math.isfinite(reach):
                axes = int(reach), RADIUS
                outline = cv2.ellipse2Poly((int(x), int(y)), axes, int(angle), 0, 360, 1)
                cv2.fillConvexPoly(picture, np.asarray(outline), colour)
        for (x, y), colour in zip(points, JOINT_COLOURS, strict=True):
            if math.isfinite(x + y):
                cv2.circle(picture, (int(x), int(y)), RADIUS, colour, -1)
