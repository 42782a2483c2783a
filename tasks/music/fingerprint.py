"""A sound's fingerprint: the peaks of its spectrogram, which survive codecs, rooms and noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from syncdance.clock import SAMPLE_RATE
from syncdance.tasks.music.pieces import Samples
from syncdance.tasks.music.spectra import magnitudes

_FFT, _HOP = 1024, 128
_LOWEST_BIN, _HIGHEST_BIN = 12, 270  # 180 Hz to 4 kHz, which phones and codecs keep
_PEAKS_PER_SECOND = 12


@dataclass(frozen=True)
class Fingerprint:
    time_s: np.ndarray  # [peaks], rising
    octave: np.ndarray  # [peaks]


def fingerprint(samples: Samples) -> Fingerprint:
    parts, first = [], 0
    for block in magnitudes(samples, _FFT, _HOP):
        column, octave = _peaks(block[_LOWEST_BIN:_HIGHEST_BIN].astype(np.float32, order="C"))
        parts.append(((first + column) * _HOP / SAMPLE_RATE, octave))
        first += block.shape[1]
    return Fingerprint(
        *(np.concatenate(part).astype(np.float32) for part in zip(*parts, strict=True))
    )


def _peaks(magnitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns and octaves of the most striking onsets in `magnitude` [bins, columns]."""
    level = np.log(magnitude + 0.02)
    # A held note has no clear moment of its own, but its beginning has.
    before = cv2.blur(np.pad(level, ((0, 0), (8, 0)), "edge")[:, :-8], (7, 5))
    around = cv2.blur(level, (61, 41))
    striking = cv2.blur(level - 0.5 * before - 0.5 * around, (3, 1))
    is_peak = (striking == cv2.dilate(striking, np.ones((21, 25), np.uint8))) & (striking > 0.5)
    row, column = np.nonzero(is_peak[1:-1])
    row += 1

    order = np.argsort(column, kind="stable")
    row, column = row[order], column[order]
    height, reach = striking[row, column], SAMPLE_RATE // _HOP // 2
    bounds = np.searchsorted(column, [column - reach, column + reach]).T
    rank = [
        (height[first:last] > own).sum() for (first, last), own in zip(bounds, height, strict=True)
    ]
    row, column = (values[np.less(rank, _PEAKS_PER_SECOND)] for values in (row, column))

    below, centre, above = (level[row + step, column] for step in (-1, 0, 1))
    summit = (0.5 * (above - below) / np.maximum(2 * centre - above - below, 1e-3)).clip(-1, 1)
    return column, np.log2((_LOWEST_BIN + row + summit) * SAMPLE_RATE / _FFT)
