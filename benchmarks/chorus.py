"""Chorus detection against labelled spans, cross-validated by artist, beside the baselines.

python benchmarks/chorus.py FOLDER [--preset paper] [--steps N] [--folds N]

FOLDER holds the songs, chorus.csv (song, start_s, end_s) and credits.tsv (song, artist).
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from syncdance.clock import FPS
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.orchestration import orchestrated
from syncdance.storage.detectors import StoredDetector
from syncdance.storage.workspace import Workspace
from syncdance.tasks.chorus.labels import read_labels
from syncdance.tasks.chorus.validation import untrained_decisions
from syncdance.tasks.commands.single import hear_song


def on_parts_of_songs(labels: Path) -> pd.DataFrame:
    """Shares of the seconds called chorus, when the built-in detectors hear only part of a song."""
    seconds = []
    for song in read_labels(labels):
        music = hear_song(Workspace.current(), song.path)["music"].read(["features", "level_db"])
        truth = song.is_chorus(-(-len(music["level_db"]) // FPS))[:-1]
        parts = [("Choruses cut out", np.flatnonzero(~truth))]
        for length in (15, 60):
            starts = range(0, len(truth) - length + 1, length)
            parts += [(f"{length} s clips", start + np.arange(length)) for start in starts]
        for part, kept in parts:
            frames = (FPS * kept[:, None] + np.arange(FPS)).ravel()
            found = untrained_decisions(**{name: rows[frames] for name, rows in music.items()})
            called = {method: found[method]["is_chorus"] for method in ("sa-conv", "repetition")}
            seconds.append(pd.DataFrame({"part": part, "labelled chorus": truth[kept], **called}))
    return pd.concat(seconds).groupby(["part", "labelled chorus"]).mean()


def main(folder: Path, settings: ChorusSettings) -> None:
    artists = pd.read_csv(folder / "credits.tsv", sep="\t")[["song", "artist"]]
    spans = pd.read_csv(folder / "chorus.csv").merge(artists, how="left")
    spans["song"] = [folder.absolute() / song for song in spans["song"]]
    with tempfile.TemporaryDirectory() as scratch, orchestrated():
        from syncdance.flows.train_chorus import train_chorus

        spans.to_csv(f"{scratch}/labels.csv", index=False)
        result = train_chorus(f"{scratch}/labels.csv", "benchmark", settings)
        parts = on_parts_of_songs(Path(scratch, "labels.csv"))
    header, rows = result["table"]
    print(pd.DataFrame(rows, columns=header).to_string(index=False))

    # One artist may have most of the songs, and so decide the means above.
    songs = StoredDetector.find(Workspace.current(), result["detector"]).validation()["songs"]
    for metric in ("auc", "f1"):
        scores = pd.DataFrame(
            [{method: one[metric] for method, one in song["scores"].items()} for song in songs]
        )
        by_artist = scores.groupby([song["artist"] for song in songs]).mean()
        by_artist.loc["Mean of the artists"] = by_artist.mean()
        print(f"\n{metric.upper()}\n{by_artist.round(3).to_string()}")
    print(f"\nShare of seconds called chorus\n{parts.round(2).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", choices=["default", "paper"])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--folds", type=int)
    options = vars(parser.parse_args())
    main(options.pop("folder"), ChorusSettings(**options))
