"""Scores, laid out as the papers' tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from syncdance.printing import Table, score_cell
from syncdance.tasks.experiments.settings import Experiment

Scores = Mapping[str, Any]  # one entrant's, as `evaluate` gives them
Line = tuple[str, Scores, str]  # its label, whose scores, and which subject's


def tables(
    experiments: Sequence[Experiment], scored: Mapping[str, Scores], others: Mapping[str, Scores]
) -> Iterator[Table]:
    """`scored` is by variant, and `others` by folder."""
    if "duet" in experiments:
        yield _duet_table(scored, others)
    if "chorus" in experiments:
        lines = [
            ("Real lead", scored["gru"], "Real lead"),
            ("Replayed dance", scored["gru"], "Replayed dance"),
            ("Window and chorus", scored["gru"], "GDG lead"),
            ("Window alone", scored["gru-no-chorus"], "GDG lead"),
        ]
        yield _by_metric("Chorus attention", lines, ["Section likeness", "FID", "DIV"])
    if "skip" in experiments:
        lines = [
            ("Dancer", scored["cldnn"], "Real lead"),
            ("Still pose", scored["cldnn"], "Still pose"),
            ("S2S, a third of the budget", scored["cldnn-short"], "GDG lead"),
            ("S2S", scored["cldnn"], "GDG lead"),
            ("Delayed skip, a third of the budget", scored["cldnn-skip-short"], "GDG lead"),
            ("Delayed skip", scored["cldnn-skip"], "GDG lead"),
        ]
        yield _by_genre("Yalta, table 2: SMAPE", lines[1:], "SMAPE")
        yield _by_genre("Yalta, table 3: beat F-score", lines, "Beat F-score")


def _duet_table(scored: Mapping[str, Scores], others: Mapping[str, Scores]) -> Table:
    gru, transformer = scored["gru"], scored["transformer"]
    references = ("Real lead", "Still pose", "Replayed dance", "Copy the lead")
    lines = [
        *((name, gru, name) for name in references),
        *((folder, scores, "GDG lead") for folder, scores in others.items()),
        ("GDG-lead", gru, "GDG lead"),
        ("GDG-sec", gru, "GDG partner"),
        ("SDG-sec without multi-step", scored["gru-no-multi-step"], "SDG partner"),
        ("SDG-sec", gru, "SDG partner"),
        ("GDG-lead, transformer", transformer, "GDG lead"),
        ("GDG-sec, transformer", transformer, "GDG partner"),
        ("SDG-sec, transformer", transformer, "SDG partner"),
    ]
    return _by_metric("Kim and Lee, table 1", lines, ["FID", "DIV", "BAS", "BAS over chance"])


def _by_metric(title: str, lines: Sequence[Line], metrics: Sequence[str]) -> Table:
    rows = [
        [label, *(score_cell(scores, subject, metric) for metric in metrics)]
        for label, scores, subject in lines
    ]
    return {"title": title, "header": ["", *metrics], "rows": rows}


def _by_genre(title: str, lines: Sequence[Line], metric: str) -> Table:
    genres = list(lines[0][1]["genres"])
    rows = []
    for label, scores, subject in lines:
        parts = [scores, *(scores["genres"][genre] for genre in genres)]
        rows.append([label, *(score_cell(part, subject, metric) for part in parts)])
    return {"title": title, "header": ["", "All", *genres], "rows": rows}
