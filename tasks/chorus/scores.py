"""The scores of chorus detectors, from each song's to the table that people read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syncdance.models.chorus.metrics import auc, f1, mean_with_interval
from syncdance.printing import figure

Scores = dict[str, float | None]
_METHODS = {
    "trained": "Trained on the other artists",
    "sa-conv": "sa-conv, as shipped",
    "repetition": "repetition",
    "loudness": "Loudness alone",
    "everything": "Calling everything chorus",
}
_METRICS = {"auc": "AUC", "f1": "F1", "false_alarm": "False alarms"}


def song_scores(truth: np.ndarray, score: np.ndarray, is_chorus: np.ndarray) -> Scores:
    """Each is [seconds]. `false_alarm` is the share called chorus of a song that has none."""
    return {
        "auc": auc(truth, score),
        "f1": f1(truth, is_chorus),
        "false_alarm": None if truth.any() else float(is_chorus.mean()),
    }


def mean_scores(
    songs: Sequence[dict[str, Scores]], artists: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """By method, each metric's mean over `songs` and its interval; None where no song has it."""
    means: dict[str, dict[str, Any]] = {method: {} for method in _METHODS}
    for method, row in means.items():
        for metric in _METRICS:
            values = [song.get(method, {}).get(metric) for song in songs]
            row[metric], row[f"{metric}_interval"] = mean_with_interval(values, artists)
    return means


def score_table(means: dict[str, dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The header and rows for `mean_scores`, without the metrics that no song has."""
    metrics = [metric for metric in _METRICS if means["everything"][metric] is not None]

    def cell(mean: float | None, interval: list[float] | None) -> str:
        if mean is None:
            return figure(None)
        return f"{mean:.3f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")

    rows = [
        [_METHODS[method], *(cell(row[one], row[f"{one}_interval"]) for one in metrics)]
        for method, row in means.items()
    ]
    return ["Detector", *(_METRICS[metric] for metric in metrics)], rows
