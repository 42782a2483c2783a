"""From one person's raw keypoints to clean motion on the clock."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from syncdance.body import apparent_size
from syncdance.clock import FPS, long_runs, runs
from syncdance.skeleton import MID_HIP, N_JOINTS
from syncdance.tasks.motion.flips import unflipped_order
from syncdance.tasks.motion.gaps import MAX_BODY_GAP, fill_gaps
from syncdance.tasks.motion.observations import Frames
from syncdance.tasks.motion.smoothing import find_outliers, smooth


@dataclass(frozen=True)
class Track:
    """One person in one shot, from `start` on, with the camera's motion taken out."""

    start: int
    joints: np.ndarray  # [frames, 15, 2], NaN in long gaps
    confidence: np.ndarray  # [frames, 15]
    observed: np.ndarray  # [frames, 15]
    size: np.ndarray  # [frames]

    @property
    def stop(self) -> int:
        return self.start + len(self.joints)

    @property
    def frames(self) -> np.ndarray:
        return np.arange(self.start, self.stop)

    @property
    def x(self) -> np.ndarray:
        """Of the hips [frames]."""
        return self.joints[:, MID_HIP, 0]


def refine(frames: Frames, seen_in: np.ndarray, keypoints: np.ndarray) -> Track:
    """`keypoints` [rows, 15, 3] are one person's, in the frames `seen_in` [rows]."""
    start, stop = seen_in[0], seen_in[-1] + 1
    raw = np.full((stop - start, N_JOINTS, 3), np.nan, np.float32)
    raw[seen_in - start] = keypoints
    raw[seen_in - start, :, :2] = frames.steady(seen_in, keypoints[..., :2])
    # A briefly repeated picture is no new measurement. A long still is kept as what it is.
    repeat = frames.repeat[start:stop]
    stale = repeat & ~long_runs(repeat, MAX_BODY_GAP)
    raw[stale & (np.arange(len(raw)) > 0)] = np.nan

    size = apparent_size(raw[..., :2])
    raw = np.take_along_axis(raw, unflipped_order(raw[..., :2], size)[..., None], 1)
    joints = np.where(find_outliers(raw[..., :2], size)[..., None], np.nan, raw[..., :2])
    observed = np.isfinite(joints[..., 0])

    late = frames.time_s[start:stop] * FPS - np.arange(start, stop)
    joints = _onto_clock(fill_gaps(joints), late, fresh=~stale)
    joints = smooth(joints, np.where(observed, raw[..., 2], np.nan))
    return Track(int(start), joints, raw[..., 2], observed, size)


def _onto_clock(joints: np.ndarray, late: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """`joints` [frames, 15, 2], whose `fresh` pictures were taken `late` by some frames."""
    if not (abs(late[fresh]) > 0.05).any():
        return joints
    retimed = joints.copy()
    for joint in range(N_JOINTS):
        for start, stop in runs(np.isfinite(joints[:, joint, 0])):
            ticks = np.arange(start, stop)
            used = ticks[fresh[start:stop]]
            times, unique = np.unique(used + late[used], return_index=True)
            if len(times) > 1:
                spline = CubicSpline(times, joints[used[unique], joint], bc_type="natural")
                retimed[ticks, joint] = spline(ticks)
    return retimed
