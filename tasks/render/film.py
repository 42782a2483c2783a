"""A dance as moving pictures: MP4 and GIF."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from syncdance import progress
from syncdance.clock import FPS
from syncdance.tasks.render.dance import Dance, dance_frames, fitted
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.openpose import openpose_frames
from syncdance.tasks.render.overlay import Footage
from syncdance.tasks.render.retiming import nearest, positions_at
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.video import encode
from syncdance.tasks.video.probe import Media

_GIF_SIDE, _PALETTE_FRAMES = 640, 12


@dataclass(frozen=True)
class Film:
    dance: Dance
    settings: ExportSettings
    footage: Footage | None
    label: str  # of the progress bar

    def write_mp4(self, out: Path, song: Media | None, markers: Markers, title: str) -> None:
        positions = positions_at(self.settings.fps, len(self.dance))
        encode.write_video(
            progress.track(self._frames(positions), self.label, len(positions)),
            out,
            song,
            len(positions),
            fps=self.settings.fps,
            tags={"title": title, "description": json.dumps(markers.as_lists())},
            chapters=markers.sections(len(self.dance) / FPS),
            drawn=not (self.footage and self.footage.video and self.settings.style == "figures"),
        )

    def write_gif(self, out: Path, markers: Markers) -> None:
        positions = positions_at(self.settings.fps, len(self.dance))
        spread = np.linspace(0, len(self.dance) - 1, _PALETTE_FRAMES).round()
        encode.write_gif(
            progress.track(self._frames(positions, _GIF_SIDE), self.label, len(positions)),
            out,
            self._frames(spread, _GIF_SIDE),
            self.settings.fps,
            json.dumps(markers.as_lists()),
        )

    def _frames(self, positions: np.ndarray, longest: float = np.inf) -> Iterator[np.ndarray]:
        """BGR frames at `positions` on the clock, with no side over `longest` pixels."""
        canvas, joints, footage = self.settings.canvas, self.dance.joints, self.footage
        canvas, scale = footage.view(canvas) if footage else (canvas, np.ones(2))
        shrink = min(1, longest / max(canvas))
        canvas = max(1, round(canvas[0] * shrink)), max(1, round(canvas[1] * shrink))
        if self.settings.style == "openpose":
            placed = joints * scale * shrink if footage else fitted(joints, canvas)
            return openpose_frames(placed, canvas, positions)
        if footage:
            return footage.overlay(canvas, scale * shrink, nearest(positions))
        return dance_frames(joints, canvas, positions)
