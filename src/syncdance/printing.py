"""Each command's result, for a terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

Result = dict[str, Any]
_MAX_ROWS = 40


def plain(value: object) -> str:
    """A stranger's text, without the control characters that would drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def figure(value: float | None) -> str:
    if value is None:
        return "not enough data"
    return f"{value:.0f}" if value == round(value) or value >= 100 else f"{value:.3g}"


def score_rows(result: Result) -> tuple[list[str], list[list[str]]]:
    """The header and rows of an evaluation."""
    scored = [
        (model, *item) for model, one in result["models"].items() for item in one["scores"].items()
    ]
    rows = [[model, subject, *map(figure, scores.values())] for model, subject, scores in scored]
    return ["Model", "Dancer", *scored[0][2]], rows


def left_out(result: Result) -> None:
    sources = [source for source in result["sources"] if source["status"] != "accepted"]
    for source in sources[:_MAX_ROWS]:
        _say(f"{source['status']}: {source['source']}: {source['reason']}")
    if len(sources) > _MAX_ROWS:
        _say(f"… and {len(sources) - _MAX_ROWS} more, which --json lists")


def build(result: Result) -> None:
    left_out(result)
    splits = ", ".join(
        f"{minutes:.1f} {side}" for side, minutes in result["minutes_by_split"].items()
    )
    _say(
        f"Dataset {result['dataset']}: {result['minutes']:.1f} minutes ({splits}) from "
        f"{result['n_sources']['accepted']} of {len(result['sources'])} sources"
    )


def estimate(result: Result) -> None:
    rows = [
        [one["title"] or one["source"], _clock(one["seconds"]), one["reason"] or one["status"]]
        for one in result["sources"]
    ]
    _table(["Title", "Length", "Plan"], rows)
    _say(
        f"{result['hours']:.2f} hours; about {result['download_mb']:.0f} MB to download "
        f"and {result['artifacts_mb']:.0f} MB of artifacts"
    )
    if result["unknown_lengths"]:
        _say(f"Not counted: {result['unknown_lengths']} of unknown length")


def train(result: Result) -> None:
    _say(
        f"Model {result['model']}: {result['kind']}, {result['steps']} steps on "
        f"{result['dataset']} in {_clock(result['seconds'])}"
    )


def evaluate(result: Result) -> None:
    header, rows = score_rows(result)
    short = [["–" if cell == figure(None) else cell for cell in row] for row in rows]
    _table(header, short)
    if short != rows:
        _say(f"–: {figure(None)}")


def generate(result: Result) -> None:
    _say(
        f"Wrote {result['out']}: {result['dancers']} dancers, "
        f"{_clock(result['seconds'])}, by {result['model']}"
    )


def run(result: Result) -> None:
    for name, describe in (
        ("build", build),
        ("train", train),
        ("evaluate", evaluate),
        ("generate", generate),
    ):
        describe(result[name])
    _say("`syncdance serve` shows the reports.")


def pose(result: Result) -> None:
    rows = [
        [t["track"], t["role"], _clock(t["start_s"]), _clock(t["end_s"])] for t in result["tracks"]
    ]
    _table(["Track", "Role", "From", "To"], rows[:_MAX_ROWS])
    _say(f"Wrote {result['out']}: {len(rows)} tracks, {_clock(result['seconds'])}")


def chorus(result: Result) -> None:
    for start, end in result["spans"]:
        _say(f"{_clock(start)} to {_clock(end)}")
    if not result["spans"]:
        _say("No chorus found.")


def inventory(result: Result) -> None:
    datasets = [
        [one["dataset"], f"{one['minutes']:.1f}", one["created"]] for one in result["datasets"]
    ]
    models = [
        [one[key] for key in ("model", "kind", "dataset", "created")] for one in result["models"]
    ]
    _say(f"Workspace {result['workspace']}" + ("" if datasets or models else " is empty."))
    _table(["Dataset", "Minutes", "Created"], datasets)
    _table(["Model", "Kind", "Dataset", "Created"], models)


def details(result: Result, indent: str = "") -> None:
    for name, value in result.items():
        if isinstance(value, dict):
            _say(f"{indent}{name}:")
            details(value, indent + "  ")
        elif name == "sources":
            rows = [[one["source"], one["status"], one["split"] or one["reason"]] for one in value]
            _table(["Source", "Status", "Split or reason"], rows)
        else:
            _say(f"{indent}{name}: {figure(value) if isinstance(value, float) else value}")


def _clock(seconds: float | None) -> str:
    return "?" if seconds is None else "{}:{:02}".format(*divmod(round(seconds), 60))


def _say(line: str) -> None:
    print(plain(line))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size  # Korean letters and emoji are two cells wide

    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines if len(lines) > 1 else ():
        print("  ".join(map(set_cell_size, line, widths)).rstrip())
