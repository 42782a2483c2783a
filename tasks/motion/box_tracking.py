"""boxmot's tracks, on boxes drawn round the poses."""

import logging

import numpy as np

from syncdance import imports

_TORSO_PX = 80  # boxmot's filters assume pixels of about this scale
_MARGIN = 0.3  # torsos


def track_boxes(joints: np.ndarray, sizes: np.ndarray, frames: list[np.ndarray]) -> np.ndarray:
    """A track or -1 [rows] for `joints` [rows, 15, 2]; `frames` lists each frame's rows."""
    with imports.one_at_a_time:
        from boxmot import OcSort  # takes seconds, which a cached build need not spend

    logging.getLogger("boxmot").setLevel(logging.WARNING)  # it announces every new tracker
    margin = _MARGIN * sizes[:, None]
    corners = [np.fmin.reduce(joints, 1) - margin, np.fmax.reduce(joints, 1) + margin]
    boxes = np.zeros((len(joints), 6), np.float32)
    boxes[:, :4] = np.concatenate(corners, 1) * _TORSO_PX / np.median(sizes)
    boxes[:, 4] = 0.99

    tracker = OcSort(min_hits=1)
    tracks = np.full(len(joints), -1)
    for rows in frames:
        found = tracker.update(boxes[rows])
        tracks[rows[found[:, 7].astype(int)]] = found[:, 4]
    return tracks
