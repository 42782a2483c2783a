"""A camera that moves toward the dancers enlarges them more than the wall behind them."""

from dataclasses import replace

import numpy as np

from syncdance.body import apparent_size
from syncdance.clock import FPS
from syncdance.skeleton import N_JOINTS
from syncdance.tasks.motion.observations import Frames, Observations

_LAG = FPS // 2
_MIN_ZOOMING = 0.01  # RMS change of log zoom over the lag
_MIN_CORRELATION = 0.7
_MAX_GAIN = 6.0


def at_dancers_depth(observations: Observations, tracks: list[np.ndarray]) -> Frames:
    """The frames, with the background's zoom raised to what one shot's people show.

    Each of `tracks` lists a person's rows of the poses. Only growth that keeps step with the
    background counts, so dancers who come forward by themselves still do.
    """
    frames, poses = observations.frames, observations.poses
    log_zoom = np.log(frames.camera[:, 0])
    zooming, growing = [], []
    for rows in tracks:
        seen_in = poses.frame[rows]
        joints = np.full((seen_in[-1] + 1 - seen_in[0], N_JOINTS, 2), np.nan, np.float32)
        joints[seen_in - seen_in[0]] = poses.keypoints[rows, :, :2]
        log_size, own_zoom = np.log(apparent_size(joints)), log_zoom[seen_in[0] : seen_in[-1] + 1]
        zooming.append(own_zoom[:-_LAG] - own_zoom[_LAG:])
        growing.append(log_size[_LAG:] - log_size[:-_LAG])
    zoom, growth = np.concatenate(zooming), np.concatenate(growing)
    if (
        len(zoom) < FPS
        or zoom.std() < _MIN_ZOOMING
        or not np.corrcoef(zoom, growth)[0, 1] > _MIN_CORRELATION
    ):
        return frames

    gain = np.clip(zoom @ growth / (zoom @ zoom), 1, _MAX_GAIN)
    camera = frames.camera.copy()
    camera[:, 0] **= gain
    # About the picture's centre, which is where a camera that moves forward is heading.
    centre = np.array([observations.width, observations.height]) / 2
    camera[:, 1:] += (frames.camera[:, :1] - camera[:, :1]) * centre
    return replace(frames, camera=camera)
