"""Scores of chorus detection, one decision a second, and folds that keep artists apart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

_RESAMPLES, _MIN_ARTISTS = 2000, 3


def auc(truth: np.ndarray, score: np.ndarray) -> float | None:
    """The chance that a second of chorus outscores another second. None without both kinds."""
    n_chorus, n_other = truth.sum(), (~truth).sum()
    if not (n_chorus and n_other):
        return None
    wins = rankdata(score)[truth].sum() - n_chorus * (n_chorus + 1) / 2
    return float(wins / (n_chorus * n_other))


def f1(truth: np.ndarray, found: np.ndarray) -> float | None:
    """None for a song with no chorus."""
    return float(2 * (truth & found).sum() / (truth.sum() + found.sum())) if truth.any() else None


def mean_with_interval(
    values: Sequence[float | None], artists: Sequence[str]
) -> tuple[float | None, list[float] | None]:
    """The mean of the songs' known values, and its 95 % bootstrap interval.

    Artists are resampled, not songs: one artist's songs are no independent evidence.
    """
    known = [pair for pair in zip(values, artists, strict=True) if pair[0] is not None]
    if not known:
        return None, None
    scores, names = (np.array(column) for column in zip(*known, strict=True))
    groups = np.unique(names, return_inverse=True)[1]
    sums, counts = np.bincount(groups, scores), np.bincount(groups)
    if len(counts) < _MIN_ARTISTS:
        return float(scores.mean()), None
    drawn = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
    means = sums[drawn].sum(1) / counts[drawn].sum(1)
    return float(scores.mean()), np.percentile(means, [2.5, 97.5]).tolist()


def artist_folds(artists: Sequence[str], n_folds: int) -> list[list[int]]:
    """Songs, by their place in `artists`, in folds of about one size. One artist makes none."""
    folds: list[list[int]] = [[] for _ in range(min(n_folds, len(set(artists))))]
    for artist, _ in Counter(artists).most_common():
        min(folds, key=len).extend(song for song, own in enumerate(artists) if own == artist)
    return folds if len(folds) > 1 else []
