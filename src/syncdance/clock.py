"""The one clock: frame `i` of motion and of music both stand at `i / FPS` seconds."""

import numpy as np

FPS = 30
SAMPLE_RATE = 15_360
HOP = SAMPLE_RATE // FPS


def frame_count(n_samples: int) -> int:
    """How many frames stand before the end of `n_samples` of audio."""
    return -(-n_samples // HOP)


def to_frames(seconds: float) -> int:
    return round(seconds * FPS)


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The `(start, stop)` of each unbroken run of true values in `mask` [frames]."""
    edges = np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def long_runs(mask: np.ndarray, min_frames: int) -> np.ndarray:
    """`mask` [frames] without its runs shorter than `min_frames`."""
    kept = np.zeros(len(mask), bool)
    for start, stop in runs(mask):
        kept[start:stop] = stop - start >= min_frames
    return kept


def pictures_shown(times_s: np.ndarray, n_frames: int) -> np.ndarray:
    """Which of the pictures taken at sorted `times_s` each frame shows, as ffmpeg picks them."""
    nearest_frame = np.floor(times_s * FPS + 0.5 + 1e-6)
    return (np.searchsorted(nearest_frame, np.arange(n_frames), "right") - 1).clip(0)
