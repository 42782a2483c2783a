"""The motion table: every track refined, cast, and placed on its shot's stage."""

from dataclasses import dataclass

import numpy as np

from syncdance.body import apparent_size
from syncdance.skeleton import MID_HIP
from syncdance.tasks.motion.casting import DANCER, cast, ranking
from syncdance.tasks.motion.observations import Observations
from syncdance.tasks.motion.parallax import at_dancers_depth
from syncdance.tasks.motion.refining import Track, refine


@dataclass(frozen=True)
class Motion:
    """The motion table's columns: a row for each frame of each track, track by track."""

    frame: np.ndarray  # [rows]
    track: np.ndarray  # [rows]
    shot: np.ndarray  # [rows]
    role: np.ndarray  # [rows]
    pixels: np.ndarray  # [rows, 15, 2]
    stage: np.ndarray  # [rows, 15, 2]
    confidence: np.ndarray  # [rows, 15]
    observed: np.ndarray  # [rows, 15]

    def tracks(self) -> dict[int, slice]:
        """Each track's rows."""
        numbers, starts, counts = np.unique(self.track, return_index=True, return_counts=True)
        return {
            int(number): slice(int(start), int(start + count))
            for number, start, count in zip(numbers, starts, counts, strict=True)
        }

    def dancers(self) -> dict[int, Track]:
        """The tracks of those who dance, on the stage."""
        return {
            number: Track(
                int(self.frame[rows.start]),
                self.stage[rows],
                self.confidence[rows],
                self.observed[rows],
                apparent_size(self.stage[rows]),
            )
            for number, rows in self.tracks().items()
            if self.role[rows.start] == DANCER
        }

    def rows_of(self, track: int, start: int, n_frames: int) -> slice:
        first = int(np.searchsorted(self.track, track))
        first += start - int(self.frame[first])
        return slice(first, first + n_frames)


def stage_motion(
    observations: Observations, track_of_pose: np.ndarray, first_track: int = 0
) -> tuple[Motion, list[int]]:
    """The motion, and the tracks that the source itself names as leads."""
    poses = observations.poses
    parts: list[tuple[np.ndarray, ...]] = []
    given_leads = []
    for shot, (start, stop) in enumerate(observations.frames.shots()):
        in_shot = np.arange(*np.searchsorted(poses.frame, (start, stop)))
        numbers = np.unique(track_of_pose[in_shot])
        rows = [in_shot[track_of_pose[in_shot] == number] for number in numbers[numbers >= 0]]
        if not rows:
            continue
        frames = at_dancers_depth(observations, rows)
        tracks = [refine(frames, poses.frame[own], poses.keypoints[own]) for own in rows]
        roles = cast(tracks)
        order = _given_order([poses.slot[own] for own in rows])
        if order is not None:
            given_leads.append(first_track + len(parts))
            roles[order[0]] = DANCER
        dancers = [track for track, role in zip(tracks, roles, strict=True) if role == DANCER]
        origin, torso = _stage_of(dancers or tracks)

        for index in ranking(tracks, roles) if order is None else order:
            track = tracks[index]
            names = (first_track + len(parts), shot, roles[index])
            labels = (np.full(len(track.joints), name) for name in names)
            pixels = frames.unsteady(track.frames, track.joints)
            stage = (track.joints - origin) / torso
            parts.append((track.frames, *labels, pixels, stage, track.confidence, track.observed))
    return Motion(*map(np.concatenate, zip(*parts, strict=True))), given_leads


def _stage_of(tracks: list[Track]) -> tuple[np.ndarray, float]:
    """The middle of the floor [2] and the usual torso, in pixels."""
    joints = np.concatenate([track.joints for track in tracks])
    x = np.nanmedian(
        joints[:, MID_HIP, 0] if np.isfinite(joints[:, MID_HIP]).any() else joints[..., 0]
    )
    floor = np.nanmedian(np.fmax.reduce(joints[..., 1], 1))
    torso = np.nanmedian(np.concatenate([track.size for track in tracks]))
    return np.array([x, floor], np.float32), float(torso)


def _given_order(slots: list[np.ndarray]) -> np.ndarray | None:
    """The tracks in the order of their keypoints file, if it keeps each in one place."""
    usual = [np.median(own) for own in slots]
    steady = sum((own == place).sum() for own, place in zip(slots, usual, strict=True))
    if 0 not in usual or steady < 0.9 * sum(map(len, slots)):
        return None
    return np.lexsort(([-len(own) for own in slots], usual))
