"""Who is who: boxmot's tracks, repaired, shot by shot."""

import numpy as np

from syncdance.body import pose_size
from syncdance.clock import FPS
from syncdance.skeleton import MID_HIP
from syncdance.tasks.motion.box_tracking import track_boxes
from syncdance.tasks.motion.following import Sightings, follow
from syncdance.tasks.motion.matching import pose_distance
from syncdance.tasks.motion.observations import Observations
from syncdance.tasks.motion.stitching import stitch

_MIN_JOINTS = 5
_MIN_FRAMES = FPS // 2
_MIN_DENSITY = 0.2  # a ghost flickers: it is seen in few of the frames that it spans
_DOUBLE_DISTANCE = 0.2  # torsos
_PAIRS_AT_ONCE = 1 << 13


def track_people(observations: Observations) -> dict[str, np.ndarray]:
    """The columns of the tracks table: a row for each row of the poses."""
    frames, poses = observations.frames, observations.poses
    joints = frames.steady(poses.frame, poses.keypoints[..., :2])
    size = pose_size(joints)
    trackable = (size > 0) & (np.isfinite(joints[..., 0]).sum(-1) >= _MIN_JOINTS)

    box_tracks, tracks = np.full((2, len(joints)), -1)
    for start, stop in frames.shots():
        first, last = np.searchsorted(poses.frame, (start, stop))
        rows = first + np.flatnonzero(trackable[first:last])
        if not len(rows):
            continue
        frame = poses.frame[rows].astype(np.intp) - start  # or each search would convert it
        seen = Sightings(frame, joints[rows], size[rows], poses.colours[rows])
        if _slots_are_identities(seen, poses.slot[rows]):
            found = poses.slot[rows]
        else:
            boxes = track_boxes(seen.joints, seen.size, seen.rows_by_frame())
            box_tracks[rows] = np.where(boxes < 0, -1, boxes + box_tracks.max() + 1)
            found = stitch(seen, follow(seen, boxes))
        found = _without_ghosts(seen, found, min(_MIN_FRAMES, (len(frames) + 1) // 2))
        tracks[rows] = np.where(found < 0, -1, found + tracks.max() + 1)
    return {"box_track": box_tracks, "track": tracks}


def _slots_are_identities(seen: Sightings, slots: np.ndarray) -> bool:
    """Whether a keypoints file already knows who is who, which no tracker could improve on."""
    if slots.min() < 0:
        return False
    row_at = np.full((seen.frame[-1] + 1, slots.max() + 1), -1, np.int32)
    row_at[seen.frame, slots] = np.arange(len(slots))
    # Row -1 is nobody.
    joints = np.concatenate([seen.joints / np.median(seen.size), seen.joints[:1] * np.nan])
    order = np.argsort(slots, kind="stable")
    steps = np.stack([order[:-1], order[1:]])[:, np.diff(slots[order]) == 0]
    for before, after in np.array_split(
        steps, len(slots) * row_at.shape[1] // _PAIRS_AT_ONCE + 1, 1
    ):
        stays = pose_distance(joints[before], joints[after])
        nearest = pose_distance(joints[row_at[seen.frame[before]]], joints[after, None]).min(-1)
        taken_over = stays > 2 * nearest + 0.1
        leaps = stays > 0.7 + 0.1 * (seen.frame[after] - seen.frame[before])
        if ((taken_over | leaps) & np.isfinite(stays)).any():
            return False
    # People listed from left to right change places without a leap whenever they cross.
    across = np.diff(joints[row_at, MID_HIP, 0], axis=1)
    in_order = not (across < 0).any() or not (across > 0).any()
    return not (in_order and (abs(across) < 0.3).any())


def _without_ghosts(seen: Sightings, tracks: np.ndarray, min_frames: int) -> np.ndarray:
    """`tracks` [rows] with -1 for those that are brief, flicker, or double a longer one."""
    kept = np.full(len(tracks), -1)
    numbers, counts = np.unique(tracks[tracks >= 0], return_counts=True)
    # Frames in which nobody is seen do not count: some files hold only every second one.
    looked_at = np.unique(seen.frame, return_inverse=True)[1]
    real: list[tuple[int, int, np.ndarray]] = []  # first row, last row, all rows
    for track in numbers[np.argsort(-counts, kind="stable")]:
        rows = np.flatnonzero(tracks == track)
        steps = np.diff(looked_at[rows])
        if len(rows) < min_frames or (len(steps) and np.mean(steps == 1) < _MIN_DENSITY):
            continue
        first, last = rows[[0, -1]].tolist()
        beside = (other for start, end, other in real if start < last and first < end)
        if not any(_doubles(seen, rows, other) for other in beside):
            kept[rows] = len(real)
            real.append((first, last, rows))
    return kept


def _doubles(seen: Sightings, rows: np.ndarray, other: np.ndarray) -> bool:
    other = seen.around(other, seen.frame[rows[0]], seen.frame[rows[-1]])
    _, mine, theirs = np.intersect1d(seen.frame[rows], seen.frame[other], True, True)
    distance = pose_distance(seen.joints[rows[mine]], seen.joints[other[theirs]])
    return (distance < _DOUBLE_DISTANCE * seen.size[rows[mine]]).sum() > len(rows) / 2
