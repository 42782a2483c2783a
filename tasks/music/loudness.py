"""Bringing every recording to one loudness."""

from collections.abc import Iterator

import numpy as np
import pyloudnorm

from syncdance.clock import SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.tasks.music.pieces import Samples, pieces

TARGET_LUFS = -23.0  # EBU R 128, which leaves room for the peaks of any mix
SILENT_LUFS = -65.0
MIN_SECONDS = 1.0
_ABSOLUTE_GATE_LUFS, _RELATIVE_GATE_LU = -70, 10


def normalised(samples: Samples) -> Iterator[np.ndarray]:
    """The pieces of `samples` with one gain, so that a chorus stays louder than its verse."""
    if len(samples) < MIN_SECONDS * SAMPLE_RATE:
        raise UnusableSource(f"its audio is shorter than {MIN_SECONDS:g} s")
    blocks = np.concatenate([_block_loudness(samples[piece]) for piece in pieces(samples)])
    # The standard's two gates, which must see the whole sound.
    blocks = blocks[blocks >= _ABSOLUTE_GATE_LUFS]
    loudness = _mean(blocks[blocks > _mean(blocks) - _RELATIVE_GATE_LU]) if len(blocks) else -np.inf
    if not loudness > SILENT_LUFS:
        raise UnusableSource("its audio is silent")
    gain = np.float32(10 ** ((TARGET_LUFS - loudness) / 20))
    return (np.clip(samples[piece] * gain, -1, 1) for piece in pieces(samples))


def _block_loudness(samples: np.ndarray) -> list[float]:
    if not np.isfinite(samples).all():
        raise UnusableSource("its audio is damaged: some samples are not numbers")
    meter = pyloudnorm.Meter(SAMPLE_RATE)
    meter.integrated_loudness(samples)
    return meter.blockwise_loudness


def _mean(decibels: np.ndarray) -> float:
    return 10 * np.log10(np.mean(10 ** (decibels / 10)))
