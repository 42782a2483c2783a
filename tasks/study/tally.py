"""Answer files in; the paper's table 2 and its preference share out."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from syncdance.errors import SyncdanceError, require
from syncdance.storage.studies import StudyKey
from syncdance.storage.workspace import Workspace
from syncdance.tasks.study.answers import Sheet, answer_files
from syncdance.tasks.study.questions import CHOICE, ITEMS

MIN_VIEWERS = 5
_N_DRAWS = 10_000

Score = dict[str, float]  # value, and low and high of its 95 % interval


def tally(
    workspace: Workspace, answers: Sequence[str | os.PathLike[str]], study: str | None = None
) -> dict[str, Any]:
    """Of the `study` with this id, or else the one of the workspace that most viewers answered."""
    files = answer_files(answers)
    require(
        files, "found no answer files; name the .json files that viewers saved, or their folder"
    )
    sheets: dict[Path, Sheet] = {}
    skipped: dict[Path, str] = {}
    for file in files:
        try:
            sheets[file] = Sheet.read(file)
        except SyncdanceError as error:
            skipped[file] = str(error)
    if not sheets:
        raise _nothing_counts(skipped)

    key = _key(workspace, list(sheets.values()), study)
    counted: dict[str, Path] = {}
    for file, sheet in sorted(sheets.items(), key=lambda one: one[1].saved, reverse=True):
        try:
            sheet.check(key)
            first = counted.setdefault(sheet.viewer, file)
            require(first == file, f"its viewer is counted once, from {first}")
        except SyncdanceError as error:
            skipped[file] = str(error)
    if not counted:
        raise _nothing_counts(skipped)

    # In a fixed order, so that the files' names do not move an interval.
    viewers = [sheets[file].answers for _, file in sorted(counted.items())]
    return {
        "study": key.id,
        "viewers": len(viewers),
        "min_viewers": MIN_VIEWERS,
        "items": {item.name: item.heading for item in ITEMS},
        "conditions": _ratings(key, viewers),
        "preferences": _preferences(key, viewers),
        "skipped": [{"file": str(file), "reason": why} for file, why in sorted(skipped.items())],
    }


def score(by_viewer: np.ndarray) -> Score | None:
    """The mean of `by_viewer` [viewers, clips]. One viewer's answers hang together, so whole
    viewers are drawn again. None: not enough data."""
    means, n = by_viewer.mean(1), len(by_viewer)
    if n < MIN_VIEWERS:
        return None
    draws = np.random.default_rng(0).choice(means, (_N_DRAWS, n)).mean(1)
    # Plain percentiles are too narrow for a few viewers: these are widened as Student's t is.
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
    low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
    return {"value": float(means.mean()), "low": low, "high": high}


def _ratings(key: StudyKey, viewers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    steps = defaultdict(list)
    for step, rating in key.ratings.items():
        steps[rating.condition, rating.view].append(step)
    rows = []
    for condition in key.conditions:
        scores = {}
        for item in ITEMS:
            own = steps[condition.name, item.view]
            given = [[viewer[step][item.name] for step in own] for viewer in viewers]
            scores[item.name] = score(np.array(given))
        rows.append({**asdict(condition), "scores": scores})
    return rows


def _preferences(key: StudyKey, viewers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    chosen = defaultdict(list)  # for each pair of models: [steps, viewers]
    for step, one in key.preferences.items():
        chosen[one.with_attention, one.without_attention].append(
            [one.options[viewer[step][CHOICE]] == one.with_attention for viewer in viewers]
        )
    return [
        {"with": one, "without": other, "share": score(np.transpose(choices))}
        for (one, other), choices in chosen.items()
    ]


def _key(workspace: Workspace, sheets: list[Sheet], study: str | None) -> StudyKey:
    viewers = defaultdict(set)
    for sheet in sheets:
        viewers[sheet.study].add(sheet.viewer)
    named = [study] if study else sorted(viewers)
    keys = [key for name in named if (key := StudyKey.lookup(workspace, name))]
    require(
        keys,
        f"the workspace {workspace.url} has no study {' or '.join(named)}; "
        "set SYNCDANCE_HOME to the one in which the page was made",
    )
    most = max(len(viewers[key.id]) for key in keys)
    keys = [key for key in keys if len(viewers[key.id]) == most]
    tied = " and ".join(key.id for key in keys)
    require(len(keys) == 1, f"the files answer the studies {tied}; choose one with --study")
    return keys[0]


def _nothing_counts(skipped: dict[Path, str]) -> SyncdanceError:
    file, reason = min(skipped.items())
    others = f"; none of the {len(skipped)} files counts" if len(skipped) > 1 else ""
    return SyncdanceError(f"cannot count {file}: {reason}{others}")
