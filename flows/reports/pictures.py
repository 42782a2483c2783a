"""Charts and dances as Markdown."""

import io

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from syncdance.clock import FPS
from syncdance.flows.reports.markdown import picture
from syncdance.tasks.render.dance import contact_sheet, dance_frames

REAL, MADE, PALE = "#4c9be8", "#ff606e", "#9aa5b1"
_GIF_S, _GIF_STEP = 5, 3


class Chart:
    """Side-by-side panels. Figures are made without pyplot, which keeps global state."""

    def __init__(self, panels: int = 1, height: float = 2.6) -> None:
        self._figure = Figure((7.5, height), layout="constrained")
        self.axes: list[Axes] = list(self._figure.subplots(1, panels, squeeze=False)[0])
        for axes in self.axes:
            axes.spines[["top", "right"]].set_visible(False)

    def markdown(self, caption: str) -> str:
        png = io.BytesIO()
        self._figure.savefig(png, format="png", dpi=120)
        return picture(png.getvalue(), "png", caption)


def sheet(joints: np.ndarray, caption: str, rows: int = 2) -> str:
    """Frames from all through `joints` [frames, people, 15, 2]."""
    # Unevenly, or all could fall on one place in the bar and show one pose.
    shares = (np.arange(4 * rows) + np.random.default_rng(0).random(4 * rows)) / (4 * rows)
    frames = (shares * len(joints)).astype(int)
    return picture(
        cv2.imencode(".jpg", contact_sheet(joints, frames))[1].tobytes(), "jpeg", caption
    )


def animation(joints: np.ndarray, start: int, caption: str) -> str:
    """Some seconds of `joints` [frames, people, 15, 2], from `start` if it lasts that long."""
    excerpt = joints[max(0, min(start, len(joints) - _GIF_S * FPS)) :][: _GIF_S * FPS]
    frames = dance_frames(excerpt, (480, 270), np.arange(0, len(excerpt), _GIF_STEP))
    images = [Image.fromarray(frame[..., ::-1]) for frame in frames]
    palette = images[0].quantize(128)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    gif = io.BytesIO()
    first.save(
        gif, "GIF", save_all=True, append_images=rest, duration=1000 * _GIF_STEP // FPS, loop=0
    )
    return picture(gif.getvalue(), "gif", caption)
