"""One HTML file that plays takes side by side, with their song inside it."""

import base64
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.render import openpose
from syncdance.tasks.render.dance import FLOOR, SHADOW, WALL, Dance, fitted
from syncdance.tasks.render.figures import RADII, Outfit, dancer_colour
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.retiming import nearest, positions_at, sampled
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.render.standing import Standing
from syncdance.tasks.video.encode import as_mp3
from syncdance.tasks.video.probe import Media

_STEPS_A_PIXEL, _UNSEEN = 8, -(2**15)  # in 16 bits


def write_player(
    takes: Sequence[Dance],
    out: Path,
    song: Media | None,
    markers: Markers,
    settings: ExportSettings,
    title: str,
) -> None:
    n_frames, counts = max(map(len, takes)), [take.joints.shape[1] for take in takes]
    held = [take.joints[np.arange(n_frames).clip(max=len(take) - 1)] for take in takes]
    # Fitted as one, so that takes compare at one scale.
    placed = np.split(fitted(np.concatenate(held, 1), settings.canvas), np.cumsum(counts)[:-1], 1)
    outfits = [Outfit.of(dancer_colour(person)) for person in range(max(counts))]
    show = {
        "title": title,
        "seconds": n_frames / FPS,
        "fps": settings.fps,
        "canvas": settings.canvas,
        "style": settings.style,
        **markers.as_lists(),
        "steps": _STEPS_A_PIXEL,
        "unseen": _UNSEEN,
        "radii": RADII.tolist(),
        "outfits": [{part: _css(shade) for part, shade in vars(one).items()} for one in outfits],
        "stage": [_css(shade) for shade in (*WALL, *FLOOR, SHADOW)],
        "openpose": {
            "joints": openpose.JOINT_ORDER,
            "limbs": openpose.LIMBS,
            "jointColours": [_css(colour) for colour in openpose.JOINT_COLOURS],
            "limbColours": [_css(colour) for colour in openpose.LIMB_COLOURS],
        },
        "takes": [_take(joints, settings) for joints in placed],
        "mp3": base64.b64encode(as_mp3(song, n_frames / FPS)).decode(),
    }
    # Without a "<", no title can end the script element that holds this.
    text = json.dumps(show).replace("<", "\\u003c")
    page = files("syncdance.tasks.render").joinpath("player.html").read_text("utf-8")
    out.write_text(page.replace("{{show}}", text), "utf-8")


def _take(joints: np.ndarray, settings: ExportSettings) -> dict[str, Any]:
    standing, positions = Standing.of(joints), positions_at(settings.fps, len(joints))
    frames = nearest(positions)
    # [frames, people, 16, 2]: the joints, then size and floor.
    footing = np.stack([standing.sizes, standing.floors], -1)[frames, :, None]
    points = np.concatenate([sampled(joints, positions), footing], 2) * _STEPS_A_PIXEL
    points = np.nan_to_num(np.rint(points).clip(_UNSEEN + 1, -_UNSEEN - 1), nan=_UNSEEN)
    return {
        "dancers": joints.shape[1],
        "horizon": standing.horizon(settings.canvas[1]),
        "points": base64.b64encode(points.astype("<i2").tobytes()).decode(),
        "order": base64.b64encode(standing.back_to_front()[frames].astype("u1").tobytes()).decode(),
    }


def _css(colour: Sequence[int]) -> str:
    return "#" + bytes(colour[::-1]).hex()
