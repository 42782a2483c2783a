"""A long sound is worked on a piece at a time, and a song whole."""

from dataclasses import dataclass

import numpy as np
from soundfile import SoundFile

from syncdance.clock import FPS, HOP, frame_count

_MAX_FRAMES = 6 * 60 * FPS


@dataclass(frozen=True)
class SamplesInFile:
    """Mono samples that are read when they are sliced."""

    file: SoundFile

    def __len__(self) -> int:
        return self.file.frames

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        self.file.seek(start)
        return self.file.read(stop - start, "float32")


Samples = np.ndarray | SamplesInFile


def pieces(samples: Samples) -> list[slice]:
    """Spans of about one length, each of which begins on a frame."""
    n_frames = frame_count(len(samples))
    count = -(-n_frames // _MAX_FRAMES)
    starts = [n_frames * index // count * HOP for index in range(count)]
    return list(map(slice, starts, [*starts[1:], len(samples)]))
