"""Frame-to-frame repair of box tracks: joints, velocity, size and clothes overrule the boxes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from syncdance.skeleton import L_HIP, L_SHOULDER, MID_HIP, MIRROR, NECK, R_HIP, R_SHOULDER
from syncdance.tasks.motion.matching import best_pairs, colour_distance, pose_distance

_TRUNK = [NECK, R_SHOULDER, L_SHOULDER, MID_HIP, R_HIP, L_HIP]
_MAX_UNSEEN = 8  # frames; longer gaps are bridged afterwards, from both ends
_SPREAD, _SPREAD_PER_FRAME = 0.07, 0.025  # torsos by which a prediction usually misses
_SIZE_SPREAD = 0.12
_VELOCITY_GAIN, _LOOKS_GAIN = 0.4, 0.08  # how much of each new sighting is believed
_SAME_BOX_BONUS = 0.3
_NEWCOMER_COST = 1.0  # a ghost must not take a dancer from their established track
_MAX_COST = 8.0


@dataclass(frozen=True)
class Sightings:
    """The poses of one shot, in order of frame, with the camera's motion taken out."""

    frame: np.ndarray  # [rows], from 0
    joints: np.ndarray  # [rows, 15, 2]
    size: np.ndarray  # [rows]
    colours: np.ndarray  # [rows, 2, 3]

    @cached_property
    def hips(self) -> np.ndarray:
        """[rows, 2], guessed from the other joints where they are unseen."""
        hips = self.joints[:, MID_HIP]
        hips = np.where(np.isnan(hips), self.joints[:, NECK] + self.size[:, None] * (0, 1), hips)
        return np.where(np.isnan(hips), np.nanmean(self.joints, 1), hips)

    def places(self, rows: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """How many of one person's `rows` come before each of `frames`, however many they are."""
        return np.searchsorted(rows, np.searchsorted(self.frame, frames))

    def around(self, rows: np.ndarray, first: int, last: int) -> np.ndarray:
        """Those of one person's `rows` in these frames, and the nearest on each side."""
        start, stop = self.places(rows, np.array([first, last]))
        return rows[max(start - 1, 0) : stop + 1]

    def rows_by_frame(self) -> list[np.ndarray]:
        starts = np.searchsorted(self.frame, np.arange(1, self.frame[-1] + 1))
        return np.split(np.arange(len(self.frame)), starts)


@dataclass
class _Person:
    track: int
    box_track: int
    last_frame: int
    n_seen: int
    pose: np.ndarray  # [15, 2]
    velocity: np.ndarray  # [2], of the trunk, a frame
    size: float
    colours: np.ndarray  # [2, 3]

    @classmethod
    def first_seen(cls, track: int, seen: Sightings, row: int, box_track: int) -> Self:
        pose, colours = seen.joints[row], seen.colours[row]
        return cls(track, box_track, seen.frame[row], 1, pose, np.zeros(2), seen.size[row], colours)

    def predicted(self, frame: int) -> np.ndarray:
        return self.pose + self.velocity * (frame - self.last_frame)

    def update(self, seen: Sightings, row: int, box_track: int) -> None:
        frame, pose = seen.frame[row], seen.joints[row]
        expected = self.predicted(frame)
        if np.nansum(abs(pose[MIRROR] - expected)) < np.nansum(abs(pose - expected)):
            pose = pose[MIRROR]
        miss = (pose - expected)[_TRUNK]
        miss = miss[np.isfinite(miss[:, 0])]
        shift = miss.mean(0) if len(miss) else np.zeros(2)
        self.velocity = self.velocity + _VELOCITY_GAIN * shift / (frame - self.last_frame)
        self.pose = np.where(np.isnan(pose), expected + shift, pose)

        self.n_seen += 1
        rate = max(1 / self.n_seen, _LOOKS_GAIN)
        self.size += rate * (seen.size[row] - self.size)
        blended = self.colours + rate * (seen.colours[row] - self.colours)
        self.colours = np.where(
            np.isnan(blended), np.fmax(self.colours, seen.colours[row]), blended
        )
        self.last_frame, self.box_track = frame, box_track


def follow(seen: Sightings, box_tracks: np.ndarray) -> np.ndarray:
    """A track for each row of `seen` [rows]."""
    tracks = np.full(len(seen.frame), -1)
    people: list[_Person] = []
    n_tracks = 0
    for frame, rows in enumerate(seen.rows_by_frame()):
        people = [person for person in people if frame - person.last_frame <= _MAX_UNSEEN]
        if people and len(rows):
            costs = _costs(people, seen, rows, box_tracks[rows], frame)
            for index, column in zip(*best_pairs(costs, _MAX_COST), strict=True):
                row = rows[column]
                people[index].update(seen, row, box_tracks[row])
                tracks[row] = people[index].track
        for row in rows[tracks[rows] < 0]:
            people.append(_Person.first_seen(n_tracks, seen, row, box_tracks[row]))
            tracks[row] = n_tracks
            n_tracks += 1
    return tracks


def _costs(
    people: list[_Person], seen: Sightings, rows: np.ndarray, box_tracks: np.ndarray, frame: int
) -> np.ndarray:
    """Roughly the negative log likelihood [people, rows] that a row shows a person."""
    facts = [(p.size, frame - p.last_frame - 1, p.n_seen, p.box_track) for p in people]
    size, unseen, n_seen, box_track = np.array(facts).T[..., None]
    predicted = np.stack([person.predicted(frame) for person in people])
    colours = np.stack([person.colours for person in people])

    spread = _SPREAD + _SPREAD_PER_FRAME * unseen
    return (
        pose_distance(predicted[:, None], seen.joints[rows]) / (size * spread)
        + 2 * np.log(spread / _SPREAD)
        + np.minimum(abs(np.log(seen.size[rows] / size)) / _SIZE_SPREAD, 2.5)
        + 0.5 * np.minimum(colour_distance(colours[:, None], seen.colours[rows]), 3)
        + _NEWCOMER_COST / n_seen
        - _SAME_BOX_BONUS * ((box_track == box_tracks) & (box_tracks >= 0))
    )
