"""Filming synthetic dancers as real video files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from syncdance.storage.atomic import atomic_path
from syncdance.tasks.demo.songs import RATE, Song, synthesise
from syncdance.tasks.pose.choice import SYNTHETIC_FOOTAGE_MARK
from syncdance.tasks.render.figures import Outfit, dancer_colour, draw_figures
from syncdance.tasks.video.encode import write_video
from syncdance.tasks.video.ffmpeg_process import scratch_file
from syncdance.tasks.video.probe import probe

WIDTH, HEIGHT = 640, 360
# Sides have their own colours, which is what lets so small a pose network tell them apart.
_RIGHT_SIDE, _LEFT_SIDE = (50, 110, 235), (225, 160, 60)


@dataclass(frozen=True)
class Studio:
    """A room and a fixed camera, drawn from a seed."""

    seed: int

    @property
    def torso_px(self) -> float:
        return float(np.random.default_rng([self.seed, 0]).uniform(56, 64))

    def project(self, joints: np.ndarray) -> np.ndarray:
        """Joints [..., 2] in torsos to pixels."""
        return joints * self.torso_px + (WIDTH / 2, 0.88 * HEIGHT)

    def backdrop(self) -> np.ndarray:
        random = np.random.default_rng([self.seed, 1])
        room = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        room[:] = random.integers(25, 70, 3)
        for left in random.integers(0, WIDTH, 7):
            top, width = random.integers(10, 120), random.integers(20, 70)
            room[top : top + 2 * width, left : left + width] = random.integers(30, 90, 3)
        room[round(0.75 * HEIGHT) :] = random.integers(45, 95, 3)
        return room

    def shoot(self, joints_px: np.ndarray) -> Iterator[np.ndarray]:
        """Frames of `joints_px` [frames, dancers, 15, 2]. A dancer with NaN joints is absent."""
        room, dancers = self.backdrop(), range(joints_px.shape[1])
        sizes = np.full(len(dancers), self.torso_px)
        outfits = [Outfit(dancer_colour(self.seed + n), _RIGHT_SIDE, _LEFT_SIDE) for n in dancers]
        is_present = np.isfinite(joints_px).all((2, 3), keepdims=True)
        for poses in np.where(is_present, joints_px, np.nan):
            frame = room.copy()
            draw_figures(frame, poses, sizes, outfits)
            yield frame


def record(song: Song, out: Path) -> None:
    with atomic_path(out) as draft:
        soundfile.write(draft, synthesise(song), RATE)


def film(song: Song, frames: Iterator[np.ndarray], out: Path) -> None:
    with scratch_file("song.wav") as soundtrack, atomic_path(out) as draft:
        record(song, soundtrack)
        write_video(frames, draft, probe(soundtrack), comment=SYNTHETIC_FOOTAGE_MARK)
