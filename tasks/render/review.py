"""One picture to judge a source by: skeletons on its frames, its tracks in time, and its music."""

from typing import Any

import cv2
import numpy as np

from syncdance.clock import FPS, runs
from syncdance.music_layout import CHROMA, MFCC, ONSET, TEMPOGRAM
from syncdance.storage.artifacts import InputFile
from syncdance.storage.tables import Columns
from syncdance.tasks.motion.casting import DANCER, is_whole
from syncdance.tasks.motion.parts import StoredMotion
from syncdance.tasks.render.figures import Colour, blend, dancer_colour
from syncdance.tasks.render.overlay import OTHERS, draw_tracks
from syncdance.tasks.video.decode import read_frames
from syncdance.tasks.video.probe import probe

WIDTH, _LABELS, _ROW = 1000, 76, 14
_PLOT = WIDTH - _LABELS
_PAPER: Colour = (32, 28, 26)
_INK: Colour = (220, 220, 220)
_MAX_LANES = 16
_TEMPO_LAGS = slice(4, 64)  # frames a beat, round every tempo that is danced to


def pictures_for(
    video: InputFile | None, n_frames: int, width: int, height: int
) -> dict[int, np.ndarray]:
    """Small frames from all through a source, by number; blank ones if it has no video."""
    count = int(np.clip(round(WIDTH / (190 * width / height)), 3, 8))
    size = (WIDTH // count, int(np.clip(WIDTH // count * height / width, 16, 400)))
    numbers = ((np.arange(count) + 0.5) * n_frames / count).astype(int).tolist()
    pictures: dict[int, np.ndarray] = {
        number: np.full((*size[::-1], 3), 50, np.uint8) for number in numbers
    }
    if video:
        with video.local() as path:
            frames = read_frames(probe(path), only=list(pictures))
            for number, frame in zip(pictures, frames, strict=False):
                pictures[number] = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
    return pictures


def draw_review(
    pictures: dict[int, np.ndarray],
    motion: StoredMotion,
    notes: dict[str, Any],
    clips: Columns,
    music: Columns,
    features: np.ndarray,
    chorus: Columns,
    music_offset: int,
) -> bytes:
    """A JPEG. All rows under the pictures share one time axis, which `features` span."""
    n_frames = notes["n_frames"]
    strip = _film_strip(pictures, motion, (notes["width"], notes["height"]))

    kept = np.zeros(n_frames, bool)
    for start, length in zip(clips["start_frame"], clips["n_frames"], strict=True):
        kept[start : start + length] = True
    heard = (np.arange(n_frames) + music_offset).clip(max=len(music["beat_s"]) - 1)
    timbre = features[:, MFCC]
    rows = [
        np.pad(strip, ((0, 4), (0, WIDTH - strip.shape[1]), (0, 0))),
        *_track_lanes(motion, n_frames),
        _marks("in clips", kept, (140, 220, 110)),
        _marks("music", music["is_music"][heard], (232, 200, 64)),
        _marks("chorus", chorus["is_chorus"][heard // FPS], (84, 196, 255)),
        _marks("beats", np.isfinite(music["beat_s"][heard]), _INK, thin=True),
        _heat("onsets", features[:, ONSET, None], _ROW),
        _heat("MFCC", (timbre - timbre.mean(0)) / (timbre.std(0) + 1e-6), 30),
        _heat("chroma", features[:, CHROMA], 24),
        _heat("tempogram", features[:, TEMPOGRAM][:, _TEMPO_LAGS], 30),
        _time_axis(n_frames),
    ]
    return cv2.imencode(".jpg", np.vstack(rows), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _film_strip(
    pictures: dict[int, np.ndarray], motion: StoredMotion, size: tuple[int, int]
) -> np.ndarray:
    for part in motion:
        for number, picture in pictures.items():
            scale = np.divide(picture.shape[1::-1], size)
            draw_tracks(picture, part, np.flatnonzero(part.frame == number), scale)
    for number, picture in pictures.items():
        _write(picture, f"{number / FPS:.1f} s", 4, 14)
    return np.hstack(list(pictures.values()))


def _track_lanes(parts: StoredMotion, n_frames: int) -> list[np.ndarray]:
    """A lane for each place in a shot's cast. A track is dim where its person is not whole."""
    lanes: list[np.ndarray] = []
    first_of_shot: dict[int, int] = {}
    for motion, track, rows in ((part, *one) for part in parts for one in part.tracks().items()):
        lane = track - first_of_shot.setdefault(motion.shot[rows.start], track)
        if lane >= _MAX_LANES:
            continue
        while lane >= len(lanes):
            lanes.append(_row("" if lanes else "tracks", _ROW))
        colour = dancer_colour(track) if motion.role[rows.start] == DANCER else OTHERS
        start, joints = motion.frame[rows.start], motion.stage[rows]
        for shown, shade in (
            (np.isfinite(joints).any((1, 2)), blend(colour, _PAPER, 0.65)),
            (is_whole(joints), colour),
        ):
            for first, last in runs(shown):
                lanes[lane][1:-1, _x(start + first, n_frames) : _x(start + last, n_frames)] = shade
        _write(lanes[lane], str(track), _x(start, n_frames) + 2, _ROW - 3)
    return lanes


def _marks(label: str, marked: np.ndarray, colour: Colour, thin: bool = False) -> np.ndarray:
    row = _row(label, _ROW)
    for start, stop in runs(marked):
        left = _x(start, len(marked))
        row[2:-2, left : left + 1 if thin else _x(stop, len(marked))] = colour
    return row


def _heat(label: str, values: np.ndarray, height: int) -> np.ndarray:
    low, high = np.percentile(values, [2, 99])
    levels = (255 * (values.T[::-1] - low) / (high - low + 1e-9)).clip(0, 255).astype(np.uint8)
    row = _row(label, height + 2)
    scaled = cv2.resize(levels, (_PLOT, height), interpolation=cv2.INTER_AREA)
    row[1:-1, _LABELS:] = cv2.applyColorMap(scaled, cv2.COLORMAP_MAGMA)
    return row


def _time_axis(n_frames: int) -> np.ndarray:
    row = _row("seconds", _ROW + 4)
    step = next(step for step in (1, 2, 5, 10, 30, 60, 300, 1800) if n_frames / FPS / step <= 16)
    for second in range(0, n_frames // FPS + 1, step):
        left = min(_x(second * FPS, n_frames), WIDTH - 1)
        row[:5, left] = _INK
        _write(row, str(second), left + 2, _ROW)
    return row


def _row(label: str, height: int) -> np.ndarray:
    row = np.full((height, WIDTH, 3), _PAPER, np.uint8)
    _write(row, label, 3, height // 2 + 4)
    return row


def _x(frame: int, n_frames: int) -> int:
    return _LABELS + int(frame * _PLOT / n_frames)


def _write(image: np.ndarray, text: str, x: int, y: int) -> None:
    for colour, thickness in ((_PAPER, 3), (_INK, 1)):
        cv2.putText(
            image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.38, colour, thickness, cv2.LINE_AA
        )
