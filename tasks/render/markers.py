"""A song's beats and chorus, as exports carry them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from syncdance.clock import FPS, runs

if TYPE_CHECKING:
    from syncdance.models.recordings import Music


@dataclass(frozen=True)
class Markers:
    beats_s: Sequence[float] | np.ndarray = ()
    chorus_s: Sequence[tuple[float, float]] = ()  # start and stop, in order

    @classmethod
    def of(cls, music: "Music") -> Self:
        spans = [(start / FPS, stop / FPS) for start, stop in runs(music.chorus > 0)]
        return cls(music.beats_s, spans)

    def until(self, end_s: float) -> "Markers":
        """For a dance that ends before its song does."""
        return Markers(
            [beat for beat in self.beats_s if beat < end_s],
            [(start, min(stop, end_s)) for start, stop in self.chorus_s if start < end_s],
        )

    def as_lists(self) -> dict[str, list]:
        """To the millisecond, for JSON."""
        return {
            name: np.array(times, float).round(3).tolist() for name, times in vars(self).items()
        }

    def by_frame(self, n_frames: int, fps: float) -> dict[str, np.ndarray]:
        """`is_beat` [frames] marks the frame nearest each beat, `is_chorus` all in a chorus."""
        frames = np.arange(n_frames)
        is_chorus = np.zeros(n_frames, bool)
        for start, stop in self.chorus_s:
            is_chorus |= (start <= frames / fps) & (frames / fps < stop)
        is_beat = np.isin(frames, np.rint(np.multiply(self.beats_s, fps)))
        return {"is_beat": is_beat, "is_chorus": is_chorus}

    def sections(self, end_s: float) -> list[tuple[float, float, str]]:
        """The start, stop and name of each chorus and of what lies round it; none without one."""
        edges = [0, *(time for span in self.chorus_s for time in span), end_s]
        return [
            (edges[number], edges[number + 1], "Chorus" if number % 2 else "Not chorus")
            for number in range(len(edges) - 1)
            if self.chorus_s and edges[number] < edges[number + 1]
        ]
