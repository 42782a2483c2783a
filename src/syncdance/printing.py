"""Figures and tables of scores as text, for the terminal and the reports alike."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

Result = dict[str, Any]
_HEADLINE = ("FID", "DIV", "BAS", "BAS by chance", "Speed ÷ real", "Frozen")


class Table(TypedDict):
    title: str
    header: list[str]
    rows: list[list[str]]


def plain(value: object) -> str:
    """A stranger's text, without the control characters that would drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def figure(value: float | None) -> str:
    if value is None:
        return "not enough data"
    value = round(value, 3) + 0.0  # without a sign on zero
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def with_interval(value: float | None, low: float | None = None, high: float | None = None) -> str:
    return figure(value) + ("" if low is None else f" ({figure(low)} to {figure(high)})")


def score_cell(scored: Mapping[str, Any], subject: str, metric: str) -> str:
    value, interval = (
        scored[part].get(subject, {}).get(metric) for part in ("scores", "intervals")
    )
    return with_interval(value, *interval or ())


def score_tables(result: Result) -> Iterator[Table]:
    """Each dataset's leads, and its partners: a column for each, and a row for each metric."""
    groups: dict[str, dict[str, tuple[Result, str]]] = {}
    for name, scored in result["models"].items():
        for subject, scores in scored["scores"].items():
            role = "Partners" if "Pair FID" in scores else "Leads"
            label = f"{name} {subject[:3]}" if subject[:3] in ("GDG", "SDG") else subject
            groups.setdefault(f"{role} on {scored['dataset']}", {})[label] = scored, subject
    for title, columns in sorted(groups.items()):
        scored, subject = next(iter(columns.values()))
        rows = [
            [metric, *(score_cell(*column, metric) for column in columns.values())]
            for metric in scored["scores"][subject]
        ]
        yield {"title": title, "header": ["", *columns], "rows": rows}


def headline_scores(result: Result) -> Table:
    (scored,) = result["models"].values()
    rows = [
        [subject, *(figure(scores[metric]) for metric in _HEADLINE)]
        for subject, scores in scored["scores"].items()
        if subject.startswith(("Real", "GDG", "SDG"))
    ]
    return {
        "title": f"On the test songs of {scored['dataset']}",
        "header": ["", *_HEADLINE],
        "rows": rows,
    }
