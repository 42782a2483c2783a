"""A chorus detector's report: its scores on held-out artists, and its curves against the labels."""

from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import MADE, PALE, REAL, Chart
from syncdance.printing import figure
from syncdance.storage.detectors import StoredDetector
from syncdance.tasks.chorus.scores import score_table

_MAX_SONGS = 16


def report_detector(detector: StoredDetector) -> None:
    manifest, validation = detector.manifest, detector.validation()
    facts = {
        "Network": f"{manifest['settings']['preset']}, {manifest['parameters']:,} parameters",
        "Labels": manifest["labels"],
        "Songs; artists; folds": "{n_songs}; {n_artists}; {n_folds}".format_map(manifest),
        "Steps": manifest["recipe"]["steps"],
        "Folder": detector.entry.workspace.locate(detector.entry.folder),
    }
    songs = validation["songs"]
    unknown = sum(not song["artist"] for song in songs)
    shown = "trained" if manifest["n_folds"] else "sa-conv"
    publish(
        artifact_key("detector", detector.entry.name),
        f"Detector {detector.entry}",
        table(["", ""], facts.items()),
        "## Scores",
        table(*score_table(manifest["scores"])),
        "Means over songs of one decision a second, with 95 % intervals from resampling artists. "
        "The stored detector is then trained on every song."
        if manifest["n_folds"]
        else "With one artist there is none to hold out, so the trained detector has no score.",
        f"Songs with no artist: {unknown}. Each was held out alone, which flatters the scores if "
        "its artist has other songs here."
        if unknown
        else "",
        _loss_chart(validation["losses"]),
        "## Songs, worst first",
        *(
            _song(song, shown)
            for song in sorted(songs, key=lambda song: _merit(song["scores"][shown]))[:_MAX_SONGS]
        ),
    )


def _merit(scores: dict[str, Any]) -> float:
    return 1 - scores["false_alarm"] if scores["f1"] is None else scores["f1"]


def _song(song: dict[str, Any], shown: str) -> str:
    chart, scores = Chart(height=1.6), song["scores"][shown]
    (axes,) = chart.axes
    for number, (start, stop) in enumerate(song["spans"]):
        axes.axvspan(start, stop, color=PALE, alpha=0.25, label=None if number else "labelled")
    for method, colour in (("loudness", PALE), ("repetition", REAL), (shown, MADE)):
        curve = song["curves"][method]
        axes.plot(np.arange(len(curve)) + 0.5, curve, color=colour, linewidth=1.2, label=method)
    axes.set(xlabel="seconds", ylim=(0, 1.02), xlim=(0, len(curve)))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    verdict = (
        f"AUC {figure(scores['auc'])}, F1 {figure(scores['f1'])}"
        if song["spans"]
        else f"no chorus, and {scores['false_alarm']:.0%} of it called one"
    )
    title = ", by ".join(filter(None, (song["song"], song["artist"])))
    return f"{escaped(title)}: {verdict}\n\n{chart.markdown(song['song'])}"


def _loss_chart(losses: list[float]) -> str:
    chart = Chart(height=2)
    (axes,) = chart.axes
    axes.plot(losses, color=PALE, linewidth=0.6)
    axes.plot(uniform_filter1d(losses, 1 + len(losses) // 10), color=MADE)
    axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    return chart.markdown("Training loss")
