"""The page that viewers get. It is handed no condition, so it can reveal none."""

import base64
import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.tasks.render.dance import FLOOR, SHADOW, WALL, fitted
from syncdance.tasks.render.figures import RADII, Outfit, dancer_colour
from syncdance.tasks.render.standing import Standing
from syncdance.tasks.study.questions import ANSWERS_FORMAT, CHOICE, ITEMS, SCALE
from syncdance.tasks.video.encode import as_mp3
from syncdance.tasks.video.probe import probe

_CANVAS = (960, 720)  # squarer than a video's, so that dancers are larger on an upright phone
_STEPS_A_PIXEL = 8
_FADE_SAMPLES = SAMPLE_RATE // 10


@dataclass(frozen=True)
class Step:
    """One screen: a reel to rate, or two to choose from. A reel's clips play in turn."""

    view: str  # individual, group or preference
    sound: int
    reels: dict[str, list[np.ndarray]]  # by id: each clip's joints [frames, dancers, 15, 2]


def page_text(study: str, steps: Mapping[str, Step], sounds: Sequence[Sequence[np.ndarray]]) -> str:
    """Each of `sounds` holds the samples [samples] of its clips."""
    outfits = [Outfit.of(dancer_colour(person)) for person in range(2)]
    show = {
        "format": ANSWERS_FORMAT,
        "study": study,
        "scale": SCALE,
        "choice": CHOICE,
        "items": [{"name": one.name, "view": one.view, "text": one.statement} for one in ITEMS],
        "fps": FPS,
        "canvas": _CANVAS,
        "stepsAPixel": _STEPS_A_PIXEL,
        "radii": RADII.tolist(),
        "outfits": [{part: _css(shade) for part, shade in vars(one).items()} for one in outfits],
        "stage": [_css(shade) for shade in (*WALL, *FLOOR, SHADOW)],
        "steps": {
            name: {
                "view": step.view,
                "sound": step.sound,
                "reels": {reel: list(map(_clip, clips)) for reel, clips in step.reels.items()},
            }
            for name, step in steps.items()
        },
        "sounds": [_base64(_mp3(clips)) for clips in sounds],
    }
    page = files("syncdance.tasks.study").joinpath("page.html").read_text("utf-8")
    # Sorted by their random ids, steps and reels keep no trace of the order they were made in.
    return page.replace("{{show}}", json.dumps(show, sort_keys=True))


def _clip(joints: np.ndarray) -> dict[str, Any]:
    joints = fitted(joints, _CANVAS)
    standing = Standing.of(joints)
    # [frames, dancers, 16, 2]: the joints, then size and floor.
    footing = np.stack([standing.sizes, standing.floors], -1)[:, :, None]
    points = np.rint(np.concatenate([joints, footing], 2) * _STEPS_A_PIXEL)
    return {
        "dancers": joints.shape[1],
        "horizon": standing.horizon(_CANVAS[1]),
        "points": _base64(points.astype("<i2").tobytes()),
        "order": _base64(standing.back_to_front().astype("u1").tobytes()),
    }


def _mp3(clips: Sequence[np.ndarray]) -> bytes:
    """Faded, since a cut in the middle of a song would click."""
    rise = np.arange(len(clips[0])) / _FADE_SAMPLES
    samples = (np.stack(clips) * np.minimum(rise, rise[::-1]).clip(max=1)).ravel()
    with tempfile.TemporaryDirectory(prefix="syncdance-") as folder:
        soundfile.write(path := Path(folder) / "sound.wav", samples, SAMPLE_RATE)
        return as_mp3(probe(path), len(samples) / SAMPLE_RATE)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _css(colour: Sequence[int]) -> str:
    return "#" + bytes(colour[::-1]).hex()
