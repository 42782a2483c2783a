"""Models in; a blinded page out, and its key in the workspace."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import soundfile

from syncdance import progress
from syncdance.clock import FPS, HOP
from syncdance.errors import require
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Hearing, Recording
from syncdance.storage.atomic import atomic_path
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.studies import Condition, Preference, Rating, StudyKey, new_id
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.loading import load_model, load_recordings
from syncdance.tasks.study.excerpts import CLIP_FRAMES, Excerpt, chorus_and_verse, rated_excerpts
from syncdance.tasks.study.lineup import attention_twins, check_request, conditions_of
from syncdance.tasks.study.page import Step, page_of


def make_study(
    workspace: Workspace, models: Sequence[str], out: str, clips: int = 3, seed: int = 0
) -> dict[str, Any]:
    stored, destination = check_request(workspace, models, out, clips, seed)
    dataset = StoredDataset.find(workspace, stored[0].manifest["dataset"])
    loaded = {str(one.entry): load_model(one) for one in stored}
    duets = [one for one in stored if loaded[str(one.entry)].max_dancers > 1]
    require(duets, "the study shows pairs, and none of these models makes two dancers")
    notes = [
        f"{one.entry} makes one dancer, so it is left out" for one in stored if one not in duets
    ]

    studio, random = _Studio(dataset, loaded), np.random.default_rng(seed)
    conditions, twins = [c for one in duets for c in conditions_of(one)], attention_twins(duets)
    test = studio.recordings(loaded[conditions[0].model].hearing)
    # Every condition dances to the same seconds, so that none is luckier in its songs.
    rated = rated_excerpts(list(test.values()), clips, random)
    compared = chorus_and_verse(list(test.values()), clips, random) if twins else []
    if twins and not compared:
        notes.append("no test song has a chorus and a verse after it, so no preference is asked")

    key, steps = StudyKey(new_id(), str(dataset.entry), seed, conditions, {}, {}), {}
    for sound, excerpt in progress.track(enumerate(rated), "Dancing clips", len(rated)):
        for step, rating in _ratings(studio, conditions, excerpt, sound):
            name = new_id()
            steps[name], key.ratings[name] = step, rating
    for sound, parts in enumerate(compared, len(rated)):
        for pair in twins:
            name = new_id()
            steps[name], key.preferences[name] = _preference(studio, pair, parts, sound)

    heard: list[Sequence[Excerpt]] = [*([one] for one in rated), *compared]
    page = page_of(key.id, steps, [list(map(studio.samples, parts)) for parts in heard])
    key.publish(workspace)  # first, since answers are of no use without it
    with atomic_path(destination) as draft:
        draft.write_bytes(page)
    n_clips = sum(len(reel) for step in steps.values() for reel in step.reels.values())
    return {
        "study": key.id,
        "out": str(destination),
        "dataset": key.dataset,
        "conditions": [asdict(one) for one in conditions],
        "comparisons": [{"with": one, "without": other} for one, other in twins if compared],
        "excerpts": [
            {"song": test[parts[0].source].song, "starts_s": [one.start / FPS for one in parts]}
            for parts in heard
        ],
        "steps": len(steps),
        "seconds": n_clips * CLIP_FRAMES / FPS,
        "notes": notes,
    }


class _Studio:
    """Dances to excerpts of a dataset's test split, and their sound."""

    def __init__(self, dataset: StoredDataset, models: dict[str, Generator]) -> None:
        self._dataset, self._models = dataset, models
        self._sources = {row["source"]: row for row in dataset.rows("sources")}
        self.recordings = cache(self._recordings)

    def dance(self, name: str, excerpt: Excerpt, with_lead: bool = False) -> np.ndarray:
        """Joints [frames, 2 dancers, 15, 2]."""
        model, known = self._models[name], posture.blank(len(excerpt.danced), 2)
        if with_lead:
            known[:, 0] = excerpt.lead
        music = self.recordings(model.hearing)[excerpt.source].music
        poses = model.dance(music, known, excerpt.seed, excerpt.danced.start)
        poses = poses[excerpt.start - excerpt.danced.start :][:CLIP_FRAMES]
        require(
            np.isfinite(poses).all(), f"{name} makes poses that are not numbers; train it again"
        )
        return posture.decode(poses)

    def samples(self, excerpt: Excerpt) -> np.ndarray:
        audio = self._dataset.artifact(self._sources[excerpt.source], "audio").read_bytes()
        return soundfile.read(
            io.BytesIO(audio), CLIP_FRAMES * HOP, excerpt.start * HOP, dtype="float32", fill_value=0
        )[0]

    def _recordings(self, hearing: Hearing) -> dict[str, Recording]:
        return {one.name: one for one in load_recordings(self._dataset, "test", hearing)}


def _ratings(
    studio: _Studio, conditions: Sequence[Condition], excerpt: Excerpt, sound: int
) -> Iterator[tuple[Step, Rating]]:
    """Each condition's partner alone and with the lead: what is shown, and its line in the key."""
    for condition in conditions:
        joints = studio.dance(condition.model, excerpt, with_lead=condition.task == "SDG")
        for view, shown in (("individual", joints[:, 1:]), ("group", joints)):
            rating = Rating(condition.name, view, excerpt.source, excerpt.start / FPS)
            yield Step(view, sound, {new_id(): [shown]}), rating


def _preference(
    studio: _Studio, twins: tuple[str, str], parts: tuple[Excerpt, Excerpt], sound: int
) -> tuple[Step, Preference]:
    """Two models, each dancing to a chorus and a verse: what is shown, and its line in the key."""
    options = {new_id(): model for model in twins}
    reels = {name: [studio.dance(model, one) for one in parts] for name, model in options.items()}
    chorus, verse = parts
    preference = Preference(*twins, options, chorus.source, chorus.start / FPS, verse.start / FPS)
    return Step("preference", sound, reels), preference
