"""How near a model's partner comes to the true one, by the relation of each phrase.

python benchmarks/partners.py PHRASES.csv MODEL...    (song, start_s, end_s, relation)
"""

import sys
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from syncdance.clock import FPS, to_frames
from syncdance.models.evaluation import performances
from syncdance.models.evaluation.bootstrap import Bootstrap, Samples, Score
from syncdance.models.evaluation.metrics import pose_distance
from syncdance.models.posture import decode
from syncdance.printing import with_interval
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.loading import load_model, load_recordings


def phrase_distances(model, test, phrases: pd.DataFrame):
    """Each way of partnering's distance to the true partner, after a phrase's first second."""
    subjects = performances.of_model(model, test)
    for gdg, sdg in zip(subjects["GDG partner"], subjects["SDG partner"], strict=True):
        recording, clip = sdg.recording, sdg.clip
        for phrase in phrases[phrases.song == PurePath(recording.name).stem].itertuples():
            start, stop = (
                to_frames(time_s) - clip.start for time_s in (phrase.start_s, phrase.end_s)
            )
            frames = slice(max(0, start), max(0, stop))
            true = clip.poses[frames]
            if len(true) < 2 * FPS:
                continue
            like = replace(sdg, clip=replace(clip, start=clip.start + frames.start, poses=true))
            partners = {
                "Copy the lead": true[:, 0],
                "GDG": gdg.poses[frames],
                "SDG": sdg.poses[frames],
                "SDG, given the first second": performances.danced(
                    model, like, len(true), n_given=FPS
                )[:, 1],
            }
            for way, poses in partners.items():
                distance = pose_distance(decode(poses), decode(true[:, 1]))[FPS:].mean()
                yield way, phrase.relation, recording, like.clip.start, distance


def main(phrases: pd.DataFrame, names: list[str]) -> None:
    workspace = Workspace.current()
    for name in names:
        stored = StoredModel.find(workspace, name)
        test = load_recordings(StoredDataset.find(workspace, stored.manifest["dataset"]), "test")
        bootstrap, cells = Bootstrap(test), {}
        for way, relation, recording, frame, distance in phrase_distances(
            load_model(stored), test, phrases
        ):
            for column in (relation, "all"):
                unit = bootstrap.units(recording, np.array(frame))
                cells.setdefault(way, {}).setdefault(column, []).append((unit, distance))
        for way, columns in cells.items():
            scores = {
                column: Score.of(
                    bootstrap.mean(Samples(*map(np.array, zip(*samples, strict=True))))
                )
                for column, samples in sorted(columns.items())
            }
            shown = (f"{column} {with_interval(**vars(score))}" for column, score in scores.items())
            print(stored.entry, way, *shown, sep=" | ")


if __name__ == "__main__":
    main(pd.read_csv(sys.argv[1]), sys.argv[2:])
