"""`evaluate`: scores on a dataset's test songs, of a model or a folder of anyone's dances."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from syncdance.body import interpolate_gaps
from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.evaluation import evaluator, performances
from syncdance.models.recordings import Recording
from syncdance.storage import schemas
from syncdance.storage.artifacts import Artifact
from syncdance.storage.champions import lineage
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.memos import file_digest
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.inventory import model_or_folder
from syncdance.tasks.dataset.loading import load_model, load_recordings
from syncdance.tasks.render.reading import read_dance

_VERSION = 1
_EXCERPT_FRAMES = 20 * FPS
_MIN_SEEN = 0.9  # of a file's joints; straight lines through more would flatter its smoothness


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
    model = load_model(dancer, "cpu") if isinstance(dancer, StoredModel) else None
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
        made = _poses_in(file, like.recording)[like.clip.start :][: len(poses)]
    return poses, made, like.beats_s


def scores_of(entrant: Entrant) -> dict[str, Any]:
    """By subject and metric, beside the real dancers and the baselines. Stored ones are reused."""
    dataset, dancer = entrant.dataset, entrant.dancer
    if isinstance(dancer, Path):
        files = files_by_source(dancer, dataset)
        key = [file_digest(dataset.entry.workspace, file) for file in files.values()]
        own = _stored(dataset, key, lambda: _score_files(files, dataset))
    else:
        own = _stored(dataset, dancer, lambda: _score_model(dancer, dataset))
    references = _stored(
        dataset, None, lambda: evaluator.score_references(*_beats_and_dances(dataset))
    )

    result: dict[str, Any] = {
        "dataset": str(dataset.entry),
        "scores": {},
        "intervals": {},
        "genres": {},
    }
    for row in [*references.rows(), *own.rows()]:
        part = result["genres"].setdefault(row["genre"], {}) if row["genre"] else result
        interval = None if row["low"] is None else [row["low"], row["high"]]
        for name, value in (("scores", row["value"]), ("intervals", interval)):
            part.setdefault(name, {}).setdefault(row["subject"], {})[row["metric"]] = value
    return result


def files_by_source(folder: Path, dataset: StoredDataset) -> dict[str, Path]:
    """Each test source's file in `folder`, which has its name or its song's."""
    files = {
        _plain(file.stem): file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in (".npz", ".parquet")
    }
    found, missing = {}, []
    songs: dict[Path, str] = {}
    for row in dataset.rows("sources"):
        if row["split"] == "test":
            names = [row["song"], PurePath(row["source"]).stem]
            if file := next(filter(None, (files.get(_plain(name)) for name in names)), None):
                require(
                    songs.setdefault(file, row["song"]) == row["song"],
                    f"two test songs would be scored on {file.name}; give them `song` names in a "
                    "list, and name the files after those",
                )
                found[row["source"]] = file
            else:
                missing.append(f"{names['://' not in row['source']]}.npz")
    require(
        not missing, f"{folder} needs a dance to every test song, and lacks {', '.join(missing)}"
    )
    return found


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stored(
    dataset: StoredDataset, who: object, score: Callable[[], Sequence[evaluator.Result]]
) -> Artifact:
    key = digest(_VERSION, who, dataset.manifest["key"])
    out = Artifact(dataset.entry.workspace, "scores", key)
    if not out.exists():
        rows = [vars(result) | asdict(result.score) for result in score()]
        out.write({name: [row[name] for row in rows] for name in schemas.SCORES.names})
    return out


def _beats_and_dances(dataset: StoredDataset) -> tuple[list[Recording], list[Recording]]:
    return load_recordings(dataset, "test", None), load_recordings(dataset, "train", None)


def _score_model(stored: StoredModel, dataset: StoredDataset) -> list[evaluator.Result]:
    model = load_model(stored)
    test = load_recordings(dataset, "test", model.hearing)
    learnt = [
        one for source in _learnt_from(stored) for one in load_recordings(source, "train", None)
    ]
    subjects = {"GDG lead": [], **performances.of_model(model, test)}
    return evaluator.score_subjects(subjects, test, learnt)


def _score_files(files: dict[str, Path], dataset: StoredDataset) -> list[evaluator.Result]:
    test, training = _beats_and_dances(dataset)
    dances = {one.name: _poses_in(files[one.name], one) for one in test}
    subjects = {"GDG lead": [], **performances.of_whole_songs(test, dances)}
    return evaluator.score_subjects(subjects, test, training)


def _poses_in(file: Path, recording: Recording) -> np.ndarray:
    """Unrefined, as a model's are."""
    joints = read_dance(file).joints[:, :2]
    needed = max(clip.frames.stop for clip in recording.clips)
    require(
        len(joints) >= needed - FPS,
        f"{file} lasts {len(joints) / FPS:.0f} s, and its song needs {needed / FPS:.0f} s",
    )
    filled = interpolate_gaps(joints)
    require(
        np.isfinite(joints).mean() >= _MIN_SEEN and np.isfinite(filled).all(),
        f"too many joints of the first two dancers in {file} are unseen",
    )
    lacking = [(0, max(0, needed - len(joints))), (0, 0), (0, 0), (0, 0)]
    return posture.encode(np.pad(filled, lacking, "reflect"))
