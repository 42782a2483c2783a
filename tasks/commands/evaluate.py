"""`evaluate`: scores on a dataset's test songs, of a model or a folder of anyone's dances."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.evaluation import evaluator, performances
from syncdance.models.recordings import Recording
from syncdance.models.registry import choose_device
from syncdance.storage import schemas
from syncdance.storage.artifacts import Artifact
from syncdance.storage.champions import lineage
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.memos import file_digest
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.dance_folders import files_by_source, poses_in
from syncdance.tasks.commands.inventory import model_or_folder
from syncdance.tasks.dataset.loading import load_model, load_recordings

_VERSION = 1
_EXCERPT_FRAMES = 20 * FPS

_Load = Callable[[StoredDataset, str], list[Recording]]  # a split's dances and beats


@dataclass(frozen=True)
class Entrant:
    """A model or a folder, and the dataset that it is scored on."""

    dancer: StoredModel | Path
    dataset: StoredDataset

    @property
    def name(self) -> str:
        return str(self.dancer if isinstance(self.dancer, Path) else self.dancer.entry)

    @property
    def short_name(self) -> str:
        return self.dancer.name if isinstance(self.dancer, Path) else self.dancer.entry.name


def find_entrants(
    workspace: Workspace, references: Sequence[str], dataset: str | None = None
) -> list[Entrant]:
    dancers = [
        one if isinstance(one, Path) else StoredModel(one)
        for one in (model_or_folder(workspace, reference) for reference in references)
    ]
    usual = [one.manifest["dataset"] for one in dancers if isinstance(one, StoredModel)]
    entrants = []
    for dancer in dancers:
        own = usual[:1] if isinstance(dancer, Path) else [dancer.manifest["dataset"]]
        require(
            dataset or own, f"name the dataset whose test songs {dancer} dances, with --dataset"
        )
        entrants.append(Entrant(dancer, StoredDataset.find(workspace, dataset or own[0])))
        if isinstance(dancer, StoredModel):
            _check_unseen(dancer, entrants[-1].dataset)
    return entrants


def _check_unseen(model: StoredModel, dataset: StoredDataset) -> None:
    seen = songs_learnt(model, dataset)
    test = {row["song"] for row in dataset.rows("sources") if row["split"] == "test"}
    require(
        not seen & test,
        f"{model.entry} has trained on test songs of {dataset.entry}, which would flatter it: "
        f"{', '.join(sorted(seen & test)[:5])}",
    )


def songs_learnt(model: StoredModel, dataset: StoredDataset) -> set[str]:
    """The songs of `dataset` that `model`, or one that it was fine-tuned from, has trained on."""
    learnt = {
        row["content"]
        for source in _learnt_from(model)
        for row in source.rows("sources")
        if row["split"] == "train"
    }
    return {row["song"] for row in dataset.rows("sources") if row["content"] in learnt}


def _learnt_from(model: StoredModel) -> list[StoredDataset]:
    names = {entry.manifest()["dataset"] for entry in lineage(model.entry)}
    return [StoredDataset.find(model.entry.workspace, name) for name in sorted(names)]


def excerpt(entrant: Entrant) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Real and generated poses [frames, dancers, 15, 2] of one test clip, and its beats."""
    dancer, dataset = entrant.dancer, entrant.dataset
    model = load_model(dancer) if isinstance(dancer, StoredModel) else None
    test = load_recordings(dataset, "test", model.hearing if model else None, most=3)
    real = [one for side in performances.of_real_dancers(test).values() for one in side]
    if not real:
        return None
    like = max(real, key=lambda one: (one.clip.is_duet, len(one.clip)))
    poses = like.clip.poses[:_EXCERPT_FRAMES]
    if model:
        unknown = posture.blank(len(poses), min(poses.shape[1], model.max_dancers))
        made = model.dance(like.recording.music, unknown, start=like.clip.start)
    else:
        assert isinstance(dancer, Path)
        file = files_by_source(dancer, dataset)[like.recording.name]
        made = poses_in(file, like.recording)[like.clip.start :][: len(poses)]
    return poses, made, like.beats_s


def scores_of(entrant: Entrant) -> dict[str, Any]:
    """By subject and metric, beside the real dancers and the baselines. Stored ones are reused."""
    dataset, dancer = entrant.dataset, entrant.dancer
    load = cache(partial(load_recordings, hearing=None))
    if isinstance(dancer, Path):
        files = files_by_source(dancer, dataset)
        key = [file_digest(dataset.entry.workspace, file) for file in files.values()]
        own = _stored(dataset, key, lambda: _score_files(files, dataset, load))
    else:
        own = _stored(dataset, dancer, lambda: _score_model(dancer, dataset, load))
    references = _stored(
        dataset,
        None,
        lambda: evaluator.score_references(load(dataset, "test"), load(dataset, "train")),
    )
    return {"dataset": str(dataset.entry), **_nested([*references.rows(), *own.rows()])}


def _nested(rows: list[Row]) -> dict[str, Any]:
    result: dict[str, Any] = {"scores": {}, "intervals": {}, "genres": {}}
    for row in rows:
        part = result["genres"].setdefault(row["genre"], {}) if row["genre"] else result
        interval = None if row["low"] is None else [row["low"], row["high"]]
        for name, value in (("scores", row["value"]), ("intervals", interval)):
            part.setdefault(name, {}).setdefault(row["subject"], {})[row["metric"]] = value
    return result


def _stored(
    dataset: StoredDataset, who: object, score: Callable[[], Sequence[evaluator.Result]]
) -> Artifact:
    key = digest(_VERSION, who, dataset.manifest["key"])
    out = Artifact(dataset.entry.workspace, "scores", key)
    if not out.exists():
        rows = [vars(result) | asdict(result.score) for result in score()]
        out.write({name: [row[name] for row in rows] for name in schemas.SCORES.names})
    return out


def _score_model(
    stored: StoredModel, dataset: StoredDataset, load: _Load
) -> list[evaluator.Result]:
    model = load_model(stored).to(choose_device())
    test = load_recordings(dataset, "test", model.hearing)
    learnt = [one for source in _learnt_from(stored) for one in load(source, "train")]
    return evaluator.score_subjects(performances.of_model(model, test), test, learnt)


def _score_files(
    files: dict[str, Path], dataset: StoredDataset, load: _Load
) -> list[evaluator.Result]:
    test = load(dataset, "test")
    dances = {one.name: poses_in(files[one.name], one) for one in test}
    return evaluator.score_subjects(
        performances.of_whole_songs(test, dances), test, load(dataset, "train")
    )
