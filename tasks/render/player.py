"""One HTML file that plays takes side by side, with their song inside it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.render import openpose
from syncdance.tasks.render.dance import Dance, fitted
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.render.webpage import as_text, css, filled, packed, stage_look
from syncdance.tasks.video.encode import as_mp3
from syncdance.tasks.video.probe import Media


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
    show = {
        "title": title,
        "seconds": n_frames / FPS,
        "fps": settings.fps,
        "style": settings.style,
        **markers.as_lists(),
        "look": stage_look(settings.canvas, max(counts)),
        "openpose": {
            "order": openpose.JOINT_ORDER,
            "limbs": openpose.LIMBS,
            "radius": openpose.RADIUS,
            "jointColours": [css(colour) for colour in openpose.JOINT_COLOURS],
            "limbColours": [css(colour) for colour in openpose.LIMB_COLOURS],
        },
        "takes": [packed(joints, settings.canvas, settings.fps) for joints in placed],
        "mp3": as_text(as_mp3(song, n_frames / FPS)),
    }
    out.write_bytes(filled(Path(__file__).with_suffix(".html"), show))
