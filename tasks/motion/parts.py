"""A long source is worked on in parts of whole shots, so that its length costs no memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from syncdance.storage.artifacts import Artifact
from syncdance.tasks.motion.observations import Frames, Observations, Poses
from syncdance.tasks.motion.staging import Motion

PART_ROWS = 120_000  # frames × people: 5 minutes of 13 dancers, or 33 of a duet


def observations_in_parts(poses: Artifact) -> Iterator[Observations]:
    """Each part has all the frames, and the poses of its own shots."""
    frames, notes = Frames(**poses.sibling("frames").read()), poses.notes()
    counts = np.zeros(len(frames), int)
    for part in poses.parts(["frame"]):
        counts += np.bincount(part["frame"], minlength=len(frames))
    rows_before = np.r_[0, np.cumsum(counts)]
    frames = _without_long_shots(frames, rows_before)
    stops = _part_stops(rows_before[[stop for _, stop in frames.shots()]])
    for part in poses.parts(stops=stops):
        yield Observations(frames, Poses(**part), **notes)


@dataclass(frozen=True)
class StoredMotion:
    """A motion table, which is read anew in each loop over its parts."""

    artifact: Artifact

    def __iter__(self) -> Iterator[Motion]:
        stops = _part_stops(np.cumsum(np.bincount(self.artifact.read(["shot"])["shot"])))
        return (Motion(**part) for part in self.artifact.parts(stops=stops))


def _without_long_shots(frames: Frames, rows_before: np.ndarray) -> Frames:
    """With cuts that divide evenly each shot that is too large for a part."""
    cut = frames.cut.copy()
    for start, stop in frames.shots():
        first, last = rows_before[[start, stop]]
        divisions = np.linspace(first, last, -((first - last) // PART_ROWS) + 1)[1:-1]
        cut[np.searchsorted(rows_before, divisions, "right") - 1] = True
    return replace(frames, cut=cut)


def _part_stops(shot_stops: np.ndarray) -> list[int]:
    """The row at which each part ends, from that at which each shot does."""
    stops = [0, 0]
    for stop in np.unique(shot_stops).tolist():
        if stop - stops[-2] > PART_ROWS and stops[-1] > stops[-2]:
            stops.append(stop)
        stops[-1] = stop
    return stops[1:]
