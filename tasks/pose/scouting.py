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

from syncdance.tasks.pose.decoder import STRIDE, decode_windows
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
        known = {run.start - 1: before}
        size = run.frames[0].shape[1], run.frames[0].shape[0]
        scouted = before + after if len(run.frames) > 1 else after
        # The scout's own joints would differ a little from the others', in a steady false beat.
        expected = {run.last: after}
        while expected:
            frames = [run.frames[number - run.start] for number in expected]
            windows = [
                windows_for(people, scouted, number, size, self.network.input_area)
                for number, people in expected.items()
            ]
            for number, keypoints in zip(expected, self._people_in(frames, windows), strict=True):
                found[number], seen = keypoints, people_of(keypoints, number)
                # Someone who is missed in one frame is still looked for in the next.
                known[number] = seen + [one for one in expected[number] if not one.is_among(seen)]
            expected = {
                (first + last) // 2: known[first] + known[last]
                for first, last in itertools.pairwise(sorted(known))
                if last - first > 1
            }
        return [found[number] for number in sorted(found)]

    def _people_in(
        self, frames: list[np.ndarray], windows: list[list[Window]]
    ) -> Iterator[np.ndarray]:
        """Keypoints [people, 15, 3] of each frame. Together, their windows cost less."""
        images = []
        for frame, own in zip(frames, windows, strict=True):
            pictures = {size: resized(frame, size) for size in {window.size for window in own}}
            images += [pictures[window.size][window.rows, window.columns] for window in own]
        every = list(itertools.chain.from_iterable(windows))
        sizes = np.array([window.size for window in every])
        corners = np.array([(window.columns.start, window.rows.start) for window in every])

        people, place = decode_windows(self.network.maps_of_each(images), sizes[:, 1] // STRIDE)
        people[..., :2] += corners[place, None]
        people = to_our_skeleton(rescale(people, frames[0].shape[1::-1] / sizes[place, None]))
        by_window = iter(np.split(people, np.searchsorted(place, range(1, len(every)))))
        for own in windows:
            # A window may show a part of someone whom another holds whole.
            found = zip(own, by_window, strict=False)
            yield np.concatenate([seen[belong_to(window, own, seen)] for window, seen in found])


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
