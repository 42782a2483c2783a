"""What the player and the study share: dances packed for `webpage.js`, in one HTML file."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.skeleton import MID_HIP, N_JOINTS
from syncdance.tasks.render.dance import FLOOR, SHADOW, WALL
from syncdance.tasks.render.figures import PARTS, SHADOW_DROP, SHADOW_RADII, Outfit, dancer_colour
from syncdance.tasks.render.retiming import nearest, positions_at, sampled
from syncdance.tasks.render.standing import Standing

_STEPS_A_PIXEL, _UNSEEN = 8, -(2**15)  # in 16 bits


def filled(template: Path, show: Mapping[str, Any]) -> bytes:
    """The page `template` with the shared style and script inside it, and `show` as their data."""
    page = template.read_bytes()
    for name in ("webpage.css", "webpage.js"):
        page = page.replace(b"{{%s}}" % name.encode(), Path(__file__).with_name(name).read_bytes())
    # Without a "<", no title can end the script element that holds this.
    return page.replace(b"{{show}}", json.dumps(show).replace("<", "\\u003c").encode())


def stage_look(canvas: tuple[int, int], n_dancers: int) -> dict[str, Any]:
    """All that the script needs to unpack dances and to draw them as a video does."""
    outfits = (Outfit.of(dancer_colour(person)) for person in range(n_dancers))
    return {
        "canvas": canvas,
        "stepsAPixel": _STEPS_A_PIXEL,
        "unseen": _UNSEEN,
        "nJoints": N_JOINTS,
        "parts": [asdict(part) for part in PARTS],
        "outfits": [{name: css(shade) for name, shade in vars(one).items()} for one in outfits],
        "room": [css(shade) for shade in (*WALL, *FLOOR)],
        "shadow": {
            "colour": css(SHADOW),
            "under": MID_HIP,
            "drop": SHADOW_DROP,
            "radii": SHADOW_RADII,
        },
    }


def packed(joints: np.ndarray, canvas: tuple[int, int], fps: float = FPS) -> dict[str, Any]:
    """`joints` [frames, people, 15, 2], in the pixels of `canvas`, at `fps`."""
    standing, positions = Standing.of(joints), positions_at(fps, len(joints))
    frames = nearest(positions)
    # [frames, people, 16, 2]: the joints, then size and floor.
    footing = np.stack([standing.sizes, standing.floors], -1)[frames, :, None]
    points = np.concatenate([sampled(joints, positions), footing], 2, dtype=np.float32)
    points = np.rint(points * _STEPS_A_PIXEL).clip(_UNSEEN + 1, -_UNSEEN - 1)
    points[np.isnan(points)] = _UNSEEN
    return {
        "dancers": joints.shape[1],
        "horizon": standing.horizon(canvas[1]),
        "points": as_text(points.astype("<i2").tobytes()),
        "order": as_text(standing.back_to_front()[frames].astype("u1").tobytes()),
    }


def as_text(content: bytes) -> str:
    return base64.b64encode(content).decode()


def css(bgr: Sequence[int]) -> str:
    return "#" + bytes(bgr[::-1]).hex()
