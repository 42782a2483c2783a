"""The page that viewers get. It is handed no condition, so it can reveal none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.tasks.render.dance import fitted
from syncdance.tasks.render.webpage import as_text, filled, packed, stage_look
from syncdance.tasks.study.questions import ANSWERS_FORMAT, CHOICE, ITEMS, SCALE
from syncdance.tasks.video.encode import as_mp3
from syncdance.tasks.video.ffmpeg_process import scratch_file
from syncdance.tasks.video.probe import probe

_CANVAS = (960, 720)  # squarer than a video's, so that dancers are larger on an upright phone
_FADE_SAMPLES = SAMPLE_RATE // 10


@dataclass(frozen=True)
class Step:
    """One screen: a reel to rate, or two to choose from. A reel's clips play in turn."""

    view: str  # individual, group or preference
    sound: int
    reels: dict[str, list[np.ndarray]]  # by id: each clip's joints [frames, dancers, 15, 2]


def page_of(study: str, steps: Mapping[str, Step], sounds: Sequence[Sequence[np.ndarray]]) -> bytes:
    """Each of `sounds` holds the samples [samples] of its clips."""
    show = {
        "format": ANSWERS_FORMAT,
        "study": study,
        "scale": SCALE,
        "choice": CHOICE,
        "items": [{"name": one.name, "view": one.view, "text": one.statement} for one in ITEMS],
        "fps": FPS,
        "look": stage_look(_CANVAS, n_dancers=2),
        # Sorted by their random ids, steps and reels keep no trace of the order they were made in.
        "steps": {name: _shown(steps[name]) for name in sorted(steps)},
        "sounds": [as_text(_mp3(clips)) for clips in sounds],
    }
    return filled(Path(__file__).with_suffix(".html"), show)


def _shown(step: Step) -> dict[str, Any]:
    reels = {
        reel: [packed(fitted(joints, _CANVAS), _CANVAS) for joints in step.reels[reel]]
        for reel in sorted(step.reels)
    }
    return {"view": step.view, "sound": step.sound, "reels": reels}


def _mp3(clips: Sequence[np.ndarray]) -> bytes:
    """Faded, since a cut in the middle of a song would click."""
    rise = np.arange(len(clips[0])) / _FADE_SAMPLES
    samples = (np.stack(clips) * np.minimum(rise, rise[::-1]).clip(max=1)).ravel()
    with scratch_file("sound.wav") as path:
        soundfile.write(path, samples, SAMPLE_RATE)
        return as_mp3(probe(path), len(samples) / SAMPLE_RATE)
