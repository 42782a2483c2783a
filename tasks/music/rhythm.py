"""The tempogram and the beats of an onset envelope."""

import numpy as np
from librosa import autocorrelate
from librosa.feature import tempo
from librosa.util import localmax, normalize
from numpy.lib.stride_tricks import sliding_window_view

from syncdance.clock import SAMPLE_RATE

_BLOCK_WINDOWS = 1024
_TEMPO_WINDOW_S = 8
_TEMPO_STRIDE = 16  # neighbouring windows of 8 s hear the same tempo
_TIGHTNESS = 100


def tempogram(onset: np.ndarray, n_lags: int, stride: int = 1) -> np.ndarray:
    """librosa's centred tempogram [lags, windows] of `onset` [frames], at every `stride`th frame.

    In blocks, since its transforms take ten times the memory of their result.
    """
    padded = np.pad(onset, n_lags // 2, "linear_ramp")
    windows = sliding_window_view(padded, n_lags)[: len(onset) : stride]
    taper = np.hanning(n_lags + 1)[:-1]
    blocks = np.split(windows, range(_BLOCK_WINDOWS, len(windows), _BLOCK_WINDOWS))
    alike = [normalize(autocorrelate(block * taper), axis=1).astype(np.float32) for block in blocks]
    return np.concatenate(alike).T


def find_beats(onset: np.ndarray, hop: int) -> np.ndarray:
    """The frames of `onset` [frames], which are `hop` samples apart, that hold a beat.

    This is Ellis's dynamic programme, and gives the beats of `librosa.beat`. That module compiles
    itself anew in every process, which takes longer than all the features of a song.
    """
    if not onset.any():
        return np.zeros(0, int)
    rate = SAMPLE_RATE // hop
    tempi = tempogram(onset, _TEMPO_WINDOW_S * rate, _TEMPO_STRIDE)
    period = round(60 * rate / tempo(tg=tempi, sr=SAMPLE_RATE, hop_length=hop).item())
    blur = np.exp(-0.5 * (np.arange(-period, period + 1) * 32 / period) ** 2)
    strength = np.convolve(onset / onset.std(ddof=1), blur)[period:-period]

    score, previous = _best_chains(strength, period)
    previous[: np.argmax(strength >= 0.01 * strength.max())] = -1
    ends = np.flatnonzero(localmax(score))
    beats = [ends[score[ends] >= np.median(score[ends]) / 2][-1]] if len(ends) else [len(score) - 1]
    while previous[beats[-1]] >= 0:
        beats.append(previous[beats[-1]])
    heard = np.flatnonzero(strength > 0)
    return np.array([beat for beat in reversed(beats) if heard[0] <= beat <= heard[-1]], int)


def _best_chains(strength: np.ndarray, period: int) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the score of the best chain of beats that ends there, and its beat before."""
    gaps = np.arange(round(period / 2), 2 * period + 1)
    penalty = _TIGHTNESS * np.log(gaps / period) ** 2
    score, previous = strength.copy(), np.full(len(strength), -1)
    # Frames that are closer than the shortest gap cannot depend on each other.
    for start in range(gaps[0], len(strength), gaps[0]):
        frames = np.arange(start, min(start + gaps[0], len(strength)))
        before = frames[:, None] - gaps
        chains = np.where(before >= 0, score[before.clip(0)] - penalty, -np.inf)
        score[frames] += chains.max(1)
        previous[frames] = frames - gaps[chains.argmax(1)]
    return score, previous
