"""Scoring dances on held-out recordings, beside real dancing and trivial baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from syncdance.clock import FPS
from syncdance.models.evaluation import metrics, performances
from syncdance.models.evaluation.bootstrap import N_DRAWS, Bootstrap, Draws, Score, no_draws
from syncdance.models.evaluation.copying import Repertoire
from syncdance.models.evaluation.performances import Performance, Subjects
from syncdance.models.evaluation.scoring import (
    MIN_WINDOWS,
    Measure,
    Scorer,
    kinetic_windows,
    pair_windows,
)
from syncdance.models.generator import Generator
from syncdance.models.posture import blank
from syncdance.models.recordings import Recording

_SHARES = ("BAS", "BAS by chance", "Beat F-score", "Frozen", "Section likeness", "Beat echo")
_VALIDATION_FRAMES = 6 * 60 * FPS
_MIN_VALIDATION_WINDOWS = 3 * MIN_WINDOWS  # with fewer, luck would pick the checkpoint


@dataclass(frozen=True)
class Result:
    subject: str
    metric: str
    score: Score
    genre: str | None = None  # None: all of them


def score_subjects(
    subjects: Subjects, test: Sequence[Recording], training: Sequence[Recording]
) -> list[Result]:
    return list(_results(subjects, test, training, {}))


def score_references(test: Sequence[Recording], training: Sequence[Recording]) -> list[Result]:
    """The real dancers and the baselines. A real dancer's FID is the floor: what other real dancing
    gets with as many windows, which is mostly the bias of a small set."""
    real, others = (performances.of_real_dancers(side) for side in (test, training))
    floors = {
        (name, metric): _floor(measure, others[name], real[name])
        for name, metric, measure in (
            ("Real lead", "FID", kinetic_windows),
            ("Real partner", "FID", kinetic_windows),
            ("Real partner", "Pair FID", pair_windows),
        )
    }
    subjects = real | performances.of_baselines(test, training)
    return list(_results(subjects, test, training, floors))


def validation_fid(model: Generator, validation: Sequence[Recording]) -> float:
    """The FID of the lead, on about six minutes from all through `validation`. NaN with too few."""
    leads = performances.of_real_dancers(validation)["Real lead"]
    stride = max(1, round(sum(len(one.clip) for one in leads) / _VALIDATION_FRAMES))
    real = _features(kinetic_windows, leads[::stride])
    if len(real) < _MIN_VALIDATION_WINDOWS:
        return np.nan
    made = []
    for seed, one in enumerate(leads[::stride]):
        poses = model.dance(one.recording.music, blank(len(one.clip), 1), seed, one.clip.start)
        made.append(replace(one, poses=poses[:, 0]))
    features = _features(kinetic_windows, made)
    return metrics.fid(features, real) if np.isfinite(features).all() else np.nan


def _results(
    subjects: Subjects,
    test: Sequence[Recording],
    training: Sequence[Recording],
    floors: dict[tuple[str, str], Draws],
) -> Iterator[Result]:
    clips = [clip for recording in training for clip in recording.clips]
    repertoire = Repertoire([dancer for clip in clips for dancer in clip.poses.swapaxes(0, 1)])
    bootstrap = Bootstrap(test)
    for name, danced in subjects.items():
        if not danced and name not in ("Real lead", "GDG lead"):
            continue
        for metric, draws in Scorer(danced, bootstrap).every_metric(repertoire).items():
            yield Result(name, metric, _bounded(metric, floors.get((name, metric), draws)))
        for genre in sorted({one.recording.genre for one in danced if one.recording.genre}):
            own = [one for one in danced if one.recording.genre == genre]
            scorer = Scorer(own, Bootstrap([one for one in test if one.genre == genre]))
            for metric, draws in scorer.yaltas_metrics().items():
                yield Result(name, metric, _bounded(metric, draws), genre)


def _bounded(metric: str, draws: Draws) -> Score:
    if metric == "BAS over chance":
        return Score.of(draws)
    return Score.of(draws, 0, 1 if metric in _SHARES else np.inf)


def _floor(measure: Measure, others: Sequence[Performance], real: Sequence[Performance]) -> Draws:
    pool, features = _features(measure, others), _features(measure, real)
    if not MIN_WINDOWS <= len(features) <= len(pool):
        return no_draws()
    random = np.random.default_rng(0)
    draws = [
        metrics.fid(random.choice(pool, len(features), replace=False), features)
        for _ in range(N_DRAWS)
    ]
    return np.array([np.median(draws), *draws])


def _features(measure: Measure, danced: Sequence[Performance]) -> np.ndarray:
    # Of copies, which let go of their decoded joints: the training set's would fill the memory.
    return np.array([row for one in danced for row in measure(replace(one))[1]], float)
