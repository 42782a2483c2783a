"""Undoing swaps: wherever two tracks meet, would they fit better with their futures exchanged?"""

from collections.abc import Iterator

import numpy as np

from syncdance.clock import runs
from syncdance.tasks.motion.following import Sightings
from syncdance.tasks.motion.links import Ends, link_costs
from syncdance.tasks.motion.matching import pose_distance

_MIN_ROWS = 4  # on each side of a meeting
_NEAR, _MAX_ADDED_LEAP = 1.0, 0.4  # torsos
_CUTS_TRIED = 3
_MIN_GAIN = 0.5
# Two links that keep the tracks, then two that cross them.
_BEFORE, _AFTER = np.array([0, 1, 0, 1]), np.array([0, 1, 1, 0])


def untangle(seen: Sightings, people: list[np.ndarray]) -> list[np.ndarray]:
    """Each of `people` lists its rows, before and after."""
    people = list(people)
    for _ in range(2):  # a swap that is undone can uncover another
        n_swaps = 0
        for first, second in _contemporaries(seen, people):
            for start, stop in _meetings(seen, people[first], people[second]):
                if exchanged := _exchanged(seen, (people[first], people[second]), start, stop):
                    people[first], people[second] = exchanged
                    n_swaps += 1
        if not n_swaps:
            break
    return people


def _contemporaries(seen: Sightings, people: list[np.ndarray]) -> Iterator[tuple[int, int]]:
    """The pairs who may be in view together. An exchange changes ends, so only starts are kept."""
    starts = seen.frame[[rows[0] for rows in people]]
    order = np.argsort(starts, kind="stable").tolist()
    for place, first in enumerate(order, 1):
        for second in order[place:]:
            if starts[second] >= seen.frame[people[first][-1]]:
                break
            yield first, second


def _meetings(seen: Sightings, first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    """The spans of frames in which two people are close, seen or not."""
    start = max(seen.frame[first[0]], seen.frame[second[0]])
    frames = np.arange(start, min(seen.frame[first[-1]], seen.frame[second[-1]]))
    if not len(frames):
        return []
    first, second = (seen.around(rows, frames[0], frames[-1]) for rows in (first, second))
    one, other = (
        np.interp(frames, seen.frame[rows], seen.hips[rows, 0]) for rows in (first, second)
    )
    size = np.interp(frames, seen.frame[first], seen.size[first])
    return [(start + a, start + b) for a, b in runs(abs(one - other) < _NEAR * size)]


def _exchanged(
    seen: Sightings, pair: tuple[np.ndarray, np.ndarray], start: int, stop: int
) -> tuple[np.ndarray, np.ndarray] | None:
    frames = np.arange(start, stop + 1)
    places = np.stack([seen.places(rows, frames) for rows in pair])
    inside = (places >= _MIN_ROWS) & (places <= [[len(rows) - _MIN_ROWS] for rows in pair])
    places = places[:, inside.all(0)]
    if not places.size:
        return None

    # A swap would be where exchanging them adds least to the leaps from frame to frame.
    last, following = (
        np.stack([rows[place + step] for rows, place in zip(pair, places, strict=True)])
        for step in (-1, 0)
    )
    leaps = (
        pose_distance(seen.joints[last[_BEFORE]], seen.joints[following[_AFTER]])
        / seen.size[last[_BEFORE]]
    )
    leaps = leaps.clip(max=2) / (seen.frame[following[_AFTER]] - seen.frame[last[_BEFORE]])
    added = leaps[2:].sum(0) - leaps[:2].sum(0)
    likeliest = np.argsort(added)[:_CUTS_TRIED]
    cuts = places[:, likeliest[added[likeliest] < _MAX_ADDED_LEAP]].T
    if not len(cuts):
        return None
    halves = [(rows, place) for cut in cuts for rows, place in zip(pair, cut, strict=True)]
    tails = Ends.of(seen, [rows[:place][::-1] for rows, place in halves])
    heads = Ends.of(seen, [rows[place:] for rows, place in halves])
    firsts = 2 * np.arange(len(cuts))[:, None]
    costs = link_costs(tails, (firsts + _BEFORE).ravel(), heads, (firsts + _AFTER).ravel())
    kept, crossed = costs.reshape(-1, 2, 2).sum(-1).T
    if max(kept - crossed) < _MIN_GAIN:
        return None
    cut = cuts[np.argmax(kept - crossed)]
    one, other = (np.split(rows, [place]) for rows, place in zip(pair, cut, strict=True))
    return np.concatenate([one[0], other[1]]), np.concatenate([other[0], one[1]])
