"""Finding the same recording in two sounds, through re-encoding, offsets and changes of speed.

Three peaks of a fingerprint keep their intervals and the ratio of their delays at any speed or
pitch, so triplets propose matches, which the peaks then confirm.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from syncdance.clock import runs
from syncdance.tasks.music.fingerprint import Fingerprint

_FOLLOWERS = list(itertools.combinations((2, 3, 4, 5, 6), 2))
_SEGMENT_S = 8.0
_LOOKED_UP_S = 4 * _SEGMENT_S  # at a time, since each triplet may find hundreds
_MAX_SPEED = 1.4
_MAX_ALIKE = 400  # a triplet that so many share says nothing
_MIN_VOTES = 4
_NEAR_S, _NEAR_OCTAVES = 0.03, 0.02
_MIN_SHARE, _MIN_PEAKS = 0.25, 15  # of a segment's peaks, found again


@dataclass(frozen=True)
class Match:
    """From `start_s` to `stop_s`, a sound's time t is `offset_s + speed * t` of another."""

    speed: float
    offset_s: float
    octaves: float
    start_s: float
    stop_s: float


class Library:
    """Fingerprints that a sound can be looked up in."""

    def __init__(self, fingerprints: Sequence[Fingerprint]) -> None:
        self._fingerprints = fingerprints
        triplets = [_triplets(one) for one in fingerprints]
        owners = np.repeat(
            np.arange(len(triplets), dtype=np.int32), [len(keys) for keys, _ in triplets]
        )
        keys, facts = (np.concatenate(part) for part in zip(*triplets, strict=True))
        del triplets  # a third of the memory
        order = np.argsort(keys, kind="stable")
        self._keys, self._facts, self._owners = keys[order], facts[order], owners[order]

    def matches(
        self, sound: Fingerprint, skip: int = -1, thorough: bool = False
    ) -> dict[int, Match]:
        """The longest match with each fingerprint that shares some seconds with `sound`."""
        best: dict[int, Match] = {}
        for owner, pairs in self._proposals(sound, skip, 40 if thorough else 3):
            match = _confirm(sound, self._fingerprints[owner], pairs)
            if match and (owner not in best or _length(match) > _length(best[owner])):
                best[owner] = match
        return best

    def _proposals(self, sound: Fingerprint, skip: int, most: int) -> list[tuple[int, np.ndarray]]:
        """Groups of like triplets that agree on a line, as rows of (time, other time, speed,
        octaves), with at `most` so many for one fingerprint."""
        keys, facts = _triplets(sound)
        starts = np.flatnonzero(np.diff(facts[:, 0] // _LOOKED_UP_S)) + 1
        best: dict[int, list[np.ndarray]] = defaultdict(list)
        for part in zip(np.split(keys, starts), np.split(facts, starts), strict=True):
            for owner, pairs in self._groups(*part, skip):
                kept = best[owner]
                if (len(kept) < most or len(pairs) > len(kept[-1])) and np.ptp(pairs[:, 0]) > 1:
                    best[owner] = sorted([*kept, pairs], key=len, reverse=True)[:most]
        return [(owner, pairs) for owner, kept in best.items() for pairs in kept]

    def _groups(
        self, keys: np.ndarray, facts: np.ndarray, skip: int
    ) -> Iterator[tuple[int, np.ndarray]]:
        """All such groups, for the triplets of some whole segments."""
        first, last = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, "right")
        counts = np.where(last - first > _MAX_ALIKE, 0, last - first)
        mine = np.repeat(facts, counts, axis=0)
        found = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        theirs, owners = self._facts[found], self._owners[found]
        speed, octaves = theirs[:, 1] / mine[:, 1], mine[:, 2] - theirs[:, 2]
        keep = (owners != skip) & (abs(np.log(speed)) < np.log(_MAX_SPEED)) & (abs(octaves) < 0.5)
        pairs, owners = np.stack([mine[:, 0], theirs[:, 0], speed, octaves], 1)[keep], owners[keep]

        time, other_time, speed, octaves = pairs.T
        segment, within = np.divmod(time, _SEGMENT_S)
        arrival = other_time - speed * (within - _SEGMENT_S / 2)
        cells = [
            owners,
            segment,
            np.rint(arrival) + 8,
            np.rint(np.log(speed) / 0.08) + 8,
            np.rint(octaves * 24) + 16,
        ]
        cell = np.ravel_multi_index(
            tuple(np.array(cells, int)), (2**20, 2**12, 2**15, 2**4 + 1, 2**5 + 1)
        )
        order = np.argsort(cell)
        _, starts, votes = np.unique(cell[order], return_index=True, return_counts=True)
        for index in np.flatnonzero(votes >= _MIN_VOTES):
            rows = order[starts[index] : starts[index] + votes[index]]
            yield int(owners[rows[0]]), pairs[rows]


def _triplets(sound: Fingerprint) -> tuple[np.ndarray, np.ndarray]:
    """Each triplet's key, and its time, duration and first octave [triplets, 3]."""
    first = np.arange(len(sound.time_s) - _FOLLOWERS[-1][1])[:, None]
    peaks = np.stack(
        [first + steps for steps in np.array([(0, *pair) for pair in _FOLLOWERS]).T], -1
    )
    time, octave = (values[peaks.reshape(-1, 3)] for values in (sound.time_s, sound.octave))
    duration = time[:, 2] - time[:, 0]
    usable = (duration > 0.15) & (duration < 3)
    time, octave, duration = time[usable], octave[usable], duration[usable]
    intervals = np.rint((octave[:, 1:] - octave[:, :1]) * 24).astype(np.int32) + 128
    timing = np.rint((time[:, 1] - time[:, 0]) / duration * 10).astype(np.int32)
    keys = (intervals[:, 0] * 256 + intervals[:, 1]) * 16 + timing
    return keys, np.stack([time[:, 0], duration, octave[:, 0]], 1)


def _confirm(sound: Fingerprint, other: Fingerprint, pairs: np.ndarray) -> Match | None:
    """Follow the line that `pairs` suggest for as long as the peaks of `sound` are found on it."""
    time, other_time, speeds, octaves = pairs.T.astype(float)
    apart = time[:, None] - time > 1
    speed = np.median((other_time[:, None] - other_time)[apart] / (time[:, None] - time)[apart])
    if abs(speed / np.median(speeds) - 1) > 0.1:
        return None
    offset, shift, middle = np.median([other_time - speed * time, octaves, time], axis=1)
    peaks = KDTree(np.stack([other.time_s / _NEAR_S, other.octave / _NEAR_OCTAVES], 1))

    # Each fit reaches twice as far as the last, so a small error in speed never loses the line.
    reach = _SEGMENT_S / 2
    while True:
        near = abs(sound.time_s - middle) < reach
        expected = [
            (offset + speed * sound.time_s[near]) / _NEAR_S,
            (sound.octave[near] - shift) / _NEAR_OCTAVES,
        ]
        distance, nearest = peaks.query(np.stack(expected, 1), p=np.inf, distance_upper_bound=1)
        found = np.isfinite(distance)
        if found.sum() < _MIN_PEAKS * 2 / 3:
            return None
        speed, offset = np.polyfit(sound.time_s[near][found], other.time_s[nearest[found]], 1)
        if near.all():
            break
        reach *= 2

    bounds = np.searchsorted(
        sound.time_s, [sound.time_s - _SEGMENT_S / 2, sound.time_s + _SEGMENT_S / 2]
    )
    n_found = np.diff(np.concatenate([[0], np.cumsum(found)])[bounds], axis=0)[0]
    follows = (n_found >= _MIN_PEAKS) & (n_found >= _MIN_SHARE * (bounds[1] - bounds[0]))
    if not follows.any():
        return None
    start, stop = max(runs(follows), key=lambda run: run[1] - run[0])
    followed = slice(bounds[0, start], bounds[1, stop - 1])
    times = sound.time_s[followed][found[followed]]
    # The outermost peaks may be found by chance; the third from each end is not.
    return Match(float(speed), float(offset), float(shift), float(times[2]), float(times[-3]))


def _length(match: Match) -> float:
    return match.stop_s - match.start_s
