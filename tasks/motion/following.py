"""Frame-to-frame repair of box tracks: joints, velocity, size and clothes overrule the boxes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from syncdance import skeleton as joint
from syncdance.skeleton import MID_HIP, MIRROR, N_JOINTS, NECK
from syncdance.tasks.motion.matching import EITHER_WAY, best_pairs, colour_distance, pose_distance

_TRUNK = [NECK, joint.R_SHOULDER, joint.L_SHOULDER, MID_HIP, joint.R_HIP, joint.L_HIP]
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


# What is believed of someone who is being followed. The velocity is the trunk's, a frame.
_PERSON = np.dtype([
    ("track", int), ("box_track", int), ("last_frame", int), ("n_seen", int), ("size", float),
    ("pose", float, (N_JOINTS, 2)), ("velocity", float, 2), ("colours", np.float32, (2, 3)),
])  # fmt: skip


def follow(seen: Sightings, box_tracks: np.ndarray) -> np.ndarray:
    """A track for each row of `seen` [rows]."""
    tracks = np.full(len(seen.frame), -1)
    people, n_tracks = np.zeros(0, _PERSON), 0
    for frame, rows in enumerate(seen.rows_by_frame()):
        if not len(rows):
            continue
        people = people[frame - people["last_frame"] <= _MAX_UNSEEN]
        elapsed = frame - people["last_frame"]
        expected = people["pose"] + (people["velocity"] * elapsed[:, None])[:, None]
        costs = _costs(people, expected, elapsed, seen, rows, box_tracks[rows])
        found, columns = best_pairs(costs, _MAX_COST)
        again = rows[columns]
        people[found] = _updated(people[found], expected[found], seen, again, box_tracks[again])
        tracks[again] = people["track"][found]
        if len(new := rows[tracks[rows] < 0]):
            tracks[new] = n_tracks + np.arange(len(new))
            n_tracks += len(new)
            people = np.append(people, _first_seen(tracks[new], seen, new, box_tracks[new]))
    return tracks


def _first_seen(
    tracks: np.ndarray, seen: Sightings, rows: np.ndarray, box_tracks: np.ndarray
) -> np.ndarray:
    people = np.zeros(len(rows), _PERSON)
    people["track"], people["box_track"], people["n_seen"] = tracks, box_tracks, 1
    people["last_frame"], people["size"] = seen.frame[rows], seen.size[rows]
    people["pose"], people["colours"] = seen.joints[rows], seen.colours[rows]
    return people


def _updated(
    people: np.ndarray,
    expected: np.ndarray,
    seen: Sightings,
    rows: np.ndarray,
    box_tracks: np.ndarray,
) -> np.ndarray:
    """`people`, who were `expected` [people, 15, 2] and are seen in `rows` [people]."""
    frame, pose, colours = seen.frame[rows], seen.joints[rows], seen.colours[rows]
    misses = abs(pose[:, EITHER_WAY] - expected[:, None])
    as_given, exchanged = misses.sum((2, 3), where=np.isfinite(misses)).T
    pose = np.where((exchanged < as_given)[:, None, None], pose[:, MIRROR], pose)
    miss = (pose - expected)[:, _TRUNK]
    known = np.isfinite(miss)
    shift = miss.sum(1, where=known) / np.maximum(known.sum(1), 1)
    people["velocity"] += _VELOCITY_GAIN * shift / (frame - people["last_frame"])[:, None]
    people["pose"] = np.where(np.isnan(pose), expected + shift[:, None], pose)

    people["n_seen"] += 1
    rate = np.maximum(1 / people["n_seen"], _LOOKS_GAIN)
    people["size"] += rate * (seen.size[rows] - people["size"])
    blended = people["colours"] + rate[:, None, None] * (colours - people["colours"])
    people["colours"] = np.where(np.isnan(blended), np.fmax(people["colours"], colours), blended)
    people["last_frame"], people["box_track"] = frame, box_tracks
    return people


def _costs(
    people: np.ndarray,
    expected: np.ndarray,
    elapsed: np.ndarray,
    seen: Sightings,
    rows: np.ndarray,
    box_tracks: np.ndarray,
) -> np.ndarray:
    """Roughly the negative log likelihood [people, rows] that a row shows a person."""
    people, spread = people[:, None], _SPREAD + _SPREAD_PER_FRAME * (elapsed[:, None] - 1)
    return (
        pose_distance(expected[:, None], seen.joints[rows]) / (people["size"] * spread)
        + 2 * np.log(spread / _SPREAD)
        + np.minimum(abs(np.log(seen.size[rows] / people["size"])) / _SIZE_SPREAD, 2.5)
        + 0.5 * np.minimum(colour_distance(people["colours"], seen.colours[rows]), 3)
        + _NEWCOMER_COST / people["n_seen"]
        - _SAME_BOX_BONUS * ((people["box_track"] == box_tracks) & (box_tracks >= 0))
    )
