"""Chorus detection against labelled spans, one decision a second, beside loudness alone.

python benchmarks/chorus.py FOLDER    (holds SONG.opus, and chorus.csv with song, start_s, end_s)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from sklearn.metrics import f1_score, roc_auc_score

import syncdance
from syncdance.clock import FPS
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import hear_song


def within(spans: list, n_seconds: int) -> np.ndarray:
    middles = np.arange(n_seconds) + 0.5
    return np.any([middles < 0, *((middles >= start) & (middles < end) for start, end in spans)], 0)


def main(folder: Path) -> None:
    scores = []
    for name, spans in pd.read_csv(folder / "chorus.csv").groupby("song"):
        song = folder / f"{name}.opus"
        found = syncdance.chorus(song)
        truth = within(spans[["start_s", "end_s"]].values.tolist(), len(found["curve"]))
        level_db = hear_song(Workspace.current(), song)["music"].read(["level_db"])["level_db"]
        loudness = uniform_filter1d(10 ** (level_db / 10), 9 * FPS)[::FPS]
        scores.append(
            {
                "AUC": roc_auc_score(truth, found["curve"]),
                "F1": f1_score(truth, within(found["spans"], len(truth))),
                "AUC of loudness": roc_auc_score(truth, loudness),
                "F1 of calling everything chorus": f1_score(truth, np.ones_like(truth)),
            }
        )
    print(pd.DataFrame(scores).mean().round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
