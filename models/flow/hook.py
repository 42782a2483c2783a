"""The K-pop hook: when the chorus returns, so does its choreography."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor

from syncdance.clock import FPS, runs
from syncdance.models.recordings import Music, beat_count, by_beat
from syncdance.music_layout import CHROMA, MFCC

_MIN_BEATS = 8
_MIN_LIKENESS = 0.25  # mean cosine; two loud passages need not be one chorus
_MAX_STRETCH = 1.1  # beyond it, the beat was counted differently the two times
_LEAD_IN = 2 * FPS // 3  # frames on each side that are danced anew, to get in and out


@dataclass(frozen=True)
class Return:
    frames: slice
    source: np.ndarray  # for each of them, the earlier moment at the same place in the beat


def chorus_returns(music: Music) -> list[Return]:
    count = beat_count(music.beats_s, len(music))
    beats, sound = by_beat(np.hstack([music.features[:, CHROMA], music.features[:, MFCC]]), count)
    sound = (sound - sound.mean(0)) / (sound.std(0) + 1e-6)
    sound /= np.linalg.norm(sound, axis=1, keepdims=True) + 1e-6
    is_chorus = by_beat(music.chorus[:, None] > 0, count)[1][:, 0] > 0.5

    returns = []
    for start, stop in runs(is_chorus):
        if found := _earlier(sound, is_chorus, start, stop):
            start, stop, lag = found
            frames = slice(*np.searchsorted(count, [beats[start], beats[stop - 1] + 1]).tolist())
            source = np.interp(count[frames] - lag, count, np.arange(len(count)))
            if abs(np.log(np.ptp(source) / len(source))) < np.log(_MAX_STRETCH):
                returns.append(Return(frames, source))
    return returns


def _earlier(
    sound: np.ndarray, is_chorus: np.ndarray, start: int, stop: int
) -> tuple[int, int, int] | None:
    """The part of these beats that an earlier chorus best matches, and how many beats earlier."""
    best, found = 0.0, None
    for lag in range(_MIN_BEATS, stop - _MIN_BEATS + 1):
        beats = np.arange(max(start, lag), min(stop, start + lag))
        beats = beats[is_chorus[beats - lag]]
        if len(beats) >= _MIN_BEATS:
            now = slice(beats[0], beats[-1] + 1)
            surplus = np.sum(
                (sound[now] * sound[now.start - lag : now.stop - lag]).sum(1) - _MIN_LIKENESS
            )
            if surplus > best:
                best, found = surplus, (int(now.start), int(now.stop), lag)
    return found


def repeated(poses: Tensor, returns: list[Return]) -> Tensor:
    """`poses` [dancers, frames, 30] with each return copied in, and NaN round it."""
    copied = poses.cpu().numpy().copy()
    is_copy, is_near = np.zeros((2, poses.shape[1]), bool)
    for one in returns:
        known = np.arange(int(one.source[0]), int(one.source[-1]) + 2)
        copied[:, one.frames] = CubicSpline(known, copied[:, known], axis=1)(one.source)
        is_copy[one.frames] = True
        is_near[max(1, one.frames.start - _LEAD_IN) : one.frames.stop + _LEAD_IN] = True
    copied[:, is_near & ~is_copy] = np.nan
    return torch.from_numpy(copied).to(poses)
