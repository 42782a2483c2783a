"""People in every frame, for about a third of the network's work.

A scout looks at the whole of the last frame of each short run. Then each frame is measured in
windows round the people on both sides of it in time: the middle frame first, then the middles of
the halves. So a newcomer is followed back to their entrance, most windows fit tightly, and no
run waits for the measurements of another.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from syncdance.tasks.pose.decoder import STRIDE, decode_people
from syncdance.tasks.pose.layouts import to_our_skeleton
from syncdance.tasks.pose.network import PoseNetwork, find_people, rescale, resized
from syncdance.tasks.pose.threads import map_in_order
from syncdance.tasks.pose.windows import (
    CLOSER_LOOK,
    Person,
    Window,
    belong_to,
    people_of,
    windows_for,
)

RUN_FRAMES = 32  # only someone in view for fewer, and near nobody else, can be missed


@dataclass(frozen=True)
class _Run:
    start: int
    frames: list[np.ndarray]

    @property
    def last(self) -> int:
        return self.start + len(self.frames) - 1


@dataclass(frozen=True)
class ScoutingFinder:
    network: PoseNetwork

    @property
    def frame_area(self) -> float:
        return self.network.input_area * CLOSER_LOOK**2

    def people_in_each(self, frames: Iterable[tuple[np.ndarray, bool]]) -> Iterator[np.ndarray]:
        runs = self._scouted(_runs(frames))
        measured = map_in_order(lambda run: self._measure(*run), runs, self.network.parallel_frames)
        return itertools.chain.from_iterable(measured)

    def _scouted(self, runs: Iterable[_Run]) -> Iterator[tuple[_Run, list[Person], list[Person]]]:
        """Each run, with the people just before it and those at its end."""
        before: list[Person] = []
        for run in runs:
            found = find_people(self.network, run.frames[-1], self.network.input_area)
            after = people_of(found, run.last)
            yield run, before, after
            before = after

    def _measure(self, run: _Run, before: list[Person], after: list[Person]) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}

        def measure(number: int, expected: list[Person], scouted: list[Person]) -> list[Person]:
            frame = run.frames[number - run.start]
            size = frame.shape[1], frame.shape[0]
            windows = windows_for(expected, scouted, number, size, self.network.input_area)
            found[number] = self._people_in(frame, windows)
            seen = people_of(found[number], number)
            # Someone who is missed in one frame is still looked for in the next.
            return seen + [person for person in expected if not person.is_among(seen)]

        # The scout's own joints would differ a little from the others', in a steady false beat.
        at_end = measure(run.last, after, before + after if len(run.frames) > 1 else after)
        spans = [(run.start - 1, before, run.last, at_end)]
        while spans:
            first, earlier, last, later = spans.pop()
            if (middle := (first + last) // 2) > first:
                people = measure(middle, earlier + later, before + after)
                spans += [(first, earlier, middle, people), (middle, people, last, later)]
        return [found[number] for number in sorted(found)]

    def _people_in(self, frame: np.ndarray, windows: list[Window]) -> np.ndarray:
        pictures = {size: resized(frame, size) for size in {window.size for window in windows}}
        found = []
        for window in windows:
            maps = self.network(pictures[window.size][window.rows, window.columns])
            people, _ = decode_people(*maps, picture_rows=window.size[1] // STRIDE)
            people[..., :2] += (window.columns.start, window.rows.start)
            people = to_our_skeleton(rescale(people, np.divide(frame.shape[1::-1], window.size)))
            # A window may show a part of someone whom another holds whole.
            found.append(people[belong_to(window, windows, people)] if len(windows) > 1 else people)
        return np.concatenate(found)


def _runs(frames: Iterable[tuple[np.ndarray, bool]]) -> Iterator[_Run]:
    """The first frame of a shot is a run by itself, so both sides of a cut are scouted."""
    run = _Run(0, [])
    for number, (frame, begins_shot) in enumerate(frames):
        if begins_shot and run.frames:
            yield run
            run = _Run(number, [])
        run.frames.append(frame)
        if begins_shot or not number or len(run.frames) == RUN_FRAMES:
            yield run
            run = _Run(number + 1, [])
    if run.frames:
        yield run
