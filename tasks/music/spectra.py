"""Short-time spectra, a minute at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from syncdance.clock import SAMPLE_RATE
from syncdance.tasks.music.pieces import Samples

_BLOCK = 60 * SAMPLE_RATE


def magnitudes(samples: Samples, n_fft: int, hop: int) -> Iterator[np.ndarray]:
    """Blocks [bins, columns] of Hann windows, centred on every `hop`th sample up to the end."""
    window = np.hanning(n_fft + 1)[:-1].astype(np.float32)
    for start in range(0, len(samples) + 1, _BLOCK):
        first = start - n_fft // 2
        stop = min(start + _BLOCK - hop, len(samples)) + n_fft // 2
        block = np.pad(samples[max(first, 0) : stop], (max(-first, 0), max(stop - len(samples), 0)))
        yield np.abs(rfft(sliding_window_view(block, n_fft)[::hop] * window)).T
