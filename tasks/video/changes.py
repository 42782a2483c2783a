"""Sudden changes of the picture, which may be cuts."""

import cv2
import numpy as np
from scipy.ndimage import rank_filter

_THUMBNAIL = (24, 24)
# A cut changes the picture this much, and this many times more than the frames around it do.
_MIN_CUT_CHANGE, _CUT_RATIO = 0.12, 3.0
_NEARBY = 3  # frames


class ChangeWatch:
    """Compares each small grey frame [height, width] with the one before."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._changes: list[float] = []

    def may_begin_shot(self, grey: np.ndarray) -> bool:
        """Take the next frame. Without the frames to come, a flash looks like a cut too."""
        thumbnail = cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
        # Standardised, so that stage lights and flashes are not taken for cuts.
        thumbnail = (thumbnail - thumbnail.mean()) / (thumbnail.std() + 8)
        change = 0.0 if self._previous is None else float(abs(thumbnail - self._previous).mean())
        usual = sorted([0, 0, *self._changes[-_NEARBY:]])[-2]
        self._changes.append(change)
        self._previous = thumbnail
        # A false alarm costs only a look, so a cut in a part of the picture counts too.
        return bool(_stands_out(change, usual, _MIN_CUT_CHANGE / 2))

    def sudden_changes(self) -> np.ndarray:
        """Which frames look like the first of a shot [frames]."""
        changes = np.array(self._changes)
        # The second largest change nearby: a flash, which comes and goes, has an equal beside it.
        usual = rank_filter(changes, -2, 2 * _NEARBY + 1, mode="constant")
        return _stands_out(changes, usual, _MIN_CUT_CHANGE)


def _stands_out(change: np.ndarray | float, usual: np.ndarray | float, least: float) -> np.ndarray:
    return np.greater(change, np.maximum(least, _CUT_RATIO * usual))
