"""What the small chorus network hears: loudness and self-similarity, a row a second.

No cue tells what the music sounds like, only how a second compares with the rest of its song.
That is what lets a network that was trained on synthetic songs judge real ones.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS
from syncdance.music_layout import CHROMA, MFCC
from syncdance.tasks.chorus.curves import mean_power, pooled, standard, whitened

_STEPS_PER_SECOND = 10  # fine enough to line up the syllables of two choruses
_PHRASE_S = 7
_MIN_LAG_S, _MAX_LAG_S = 12, 240  # a nearer repeat is a riff; a farther one, another song
_N_REPEATS = 3
_CHUNK_S = 256


def chorus_cues(features: np.ndarray, level_db: np.ndarray) -> np.ndarray:
    """[seconds, 27] from the columns of the music table, each about -2 to 2."""
    timbre, harmony = (
        pooled(features[:, part], FPS // _STEPS_PER_SECOND) for part in (MFCC, CHROMA)
    )
    # With the slow part of the timbre taken away, what is left is mostly the words.
    detail = timbre[:, 1:] - uniform_filter1d(timbre[:, 1:], 2 * _STEPS_PER_SECOND, axis=0)
    views = [whitened(view).astype(np.float32) for view in (harmony, timbre[:, 1:], detail)]

    level = 10 * np.log10(mean_power(level_db) + 1e-12)
    fullness, darkness = pooled(timbre[:, :2], _STEPS_PER_SECOND).T
    movement = pooled(np.linalg.norm(detail, axis=1), _STEPS_PER_SECOND)
    loudness = standard(level, 1.0)
    seconds = np.arange(len(level))
    cues = [
        loudness,
        ((level - np.median(level)) / 5).clip(-2, 2),
        standard(fullness, 10.0),
        standard(darkness, 5.0),
        standard(np.log(movement + 1), 0.1),
        *(_novelty(view) for view in views[:2]),
        *_repetition_cues(views, loudness),
        np.minimum(seconds / 30, 2) - 1,
        np.minimum(seconds[::-1] / 30, 2) - 1,
    ]
    return np.stack(cues, 1, dtype=np.float32)


def _repetition_cues(views: list[np.ndarray], loudness: np.ndarray) -> list[np.ndarray]:
    """Each [seconds]: for every view, its best repeats far and near; then for all together,
    the best repeat before and after, and how loud the repeats are."""
    reach_s = min(_MAX_LAG_S, max(len(loudness), _MIN_LAG_S + 1))
    lags_s = np.arange(-reach_s, reach_s)
    is_far, is_near = abs(lags_s) >= _MIN_LAG_S, (abs(lags_s) < _MIN_LAG_S) & (abs(lags_s) > 1)
    cues, by_view = [], [_phrase_likeness(view, reach_s) for view in views]
    for alike in by_view:
        repeats, _ = _best_repeats(alike * is_far, lags_s)
        cues += [standard(repeat, 0.04) for repeat in repeats]
        cues += [standard(alike[:, is_near].max(1), 0.04), 4 * repeats[0] - 2]

    far = np.mean(by_view, 0) * is_far
    repeats, at_s = _best_repeats(far, lags_s)
    elsewhere = (np.arange(len(loudness)) + at_s[:2]).clip(0, len(loudness) - 1)
    earlier, later = far[:, :reach_s].max(1), far[:, reach_s:].max(1)
    return [
        *cues,
        *np.split(standard(np.r_[earlier, later], 0.04), 2),
        (loudness[elsewhere] * repeats[:2]).sum(0) / (repeats[:2].sum(0) + 0.05),
    ]


def _phrase_likeness(view: np.ndarray, reach_s: int) -> np.ndarray:
    """[seconds, 2 * reach_s]: how like the phrase round each second is to that at each lag.

    `view` is [steps, width]. Every step is tried as a lag, and each second of lags keeps its best.
    """
    rate, reach = _STEPS_PER_SECOND, reach_s * _STEPS_PER_SECOND
    n_seconds, margin_s = -(-len(view) // rate), _PHRASE_S // 2
    silence = reach + margin_s * rate
    padded = np.pad(view, ((silence, silence + 2 * rate), (0, 0)))
    windows = sliding_window_view(padded, rate, axis=0)  # [steps, width, rate]
    chunks = []
    for first in range(0, n_seconds, _CHUNK_S):  # in chunks, so that time and memory are linear
        count = min(_CHUNK_S, n_seconds - first) + 2 * margin_s
        heard = windows[first * rate :][: count * rate + 2 * reach].reshape(-1, windows[0].size)
        products = heard[reach::rate][:count] @ heard.T / rate
        by_lag = [row[second * rate :][: 2 * reach] for second, row in enumerate(products)]
        phrases = uniform_filter1d(np.stack(by_lag), _PHRASE_S, axis=0)[margin_s:-margin_s]
        chunks.append(np.maximum.reduce([phrases[:, step::rate] for step in range(rate)]))
    return np.concatenate(chunks).clip(0)


def _best_repeats(alike: np.ndarray, lags_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeness and the lag, each [repeats, seconds], of each second's best separate repeats."""
    values, lags = [], []
    for _ in range(_N_REPEATS):
        values.append(alike.max(1))
        lags.append(lags_s[alike.argmax(1)])
        alike = alike * (abs(lags_s - lags[-1][:, None]) >= _MIN_LAG_S)
    return np.array(values), np.array(lags)


def _novelty(view: np.ndarray) -> np.ndarray:
    """How far the four seconds before each second are from the four after: high at a boundary."""
    means = uniform_filter1d(pooled(view, _STEPS_PER_SECOND), 4, axis=0, mode="nearest")
    means = np.pad(means, ((2, 2), (0, 0)), "edge")
    return standard(np.linalg.norm(means[4:] - means[:-4], axis=1), 0.08)
