"""Each command's result, for a terminal."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

Result = dict[str, Any]
_MAX_ROWS = 40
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
    if result["in_use"] != result["model"]:
        _say(f"{result['in_use']} stays in use until `syncdance promote {result['model']}`.")


def evaluate(result: Result) -> None:
    _titled(score_tables(result))


def experiment(result: Result) -> None:
    _titled(result["tables"])


def retrain(result: Result) -> None:
    _say(f"{result['outcome'].capitalize()}: {result['reason']}")
    champion(result)


def champion(result: Result) -> None:
    _say(f"The champion is {result['champion']}.")


def schedule(result: Result) -> None:
    if not result["when"]:
        _say(f"{result['name']} is not retrained by itself.")
        return
    when = " and ".join(result["when"])
    _say(f"{result['name']} is retrained {when}, while `syncdance serve` runs.")


def clean(result: Result) -> None:
    rows = [
        [kind, one["files"], f"{one['bytes'] / 1e6:.1f}"] for kind, one in result["unused"].items()
    ]
    _table(["What", "Files", "MB"], rows)
    if not rows:
        _say("Nothing to clean.")
    else:
        _say("Deleted." if result["deleted"] else "Nothing is deleted without --delete.")


def generate(result: Result) -> None:
    _say(
        f"Wrote {', '.join(result['files'])}: {result['dancers']} dancing, "
        f"{_clock(result['seconds'])}, by {result['model']}"
    )


def run(result: Result) -> None:
    for name, describe in (
        ("build", build),
        ("train", train),
        ("evaluate", lambda scores: _titled([headline_scores(scores)])),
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


def train_chorus(result: Result) -> None:
    _say(f"Detector {result['detector']}: {result['n_songs']} songs, {result['n_folds']} folds")
    _table(*result["table"])


def study(result: Result) -> None:
    for note in result["notes"]:
        _say(f"Note: {note}")
    _say(
        f"Wrote {result['out']}: study {result['study']}, {result['steps']} steps, "
        f"{_clock(result['seconds'])} of dancing"
    )


def tally(result: Result) -> None:
    def cell(score: Result | None) -> str:
        return with_interval(score["value"], score["low"], score["high"]) if score else figure(None)

    for one in result["skipped"]:
        _say(f"skipped: {one['file']}: {one['reason']}")
    _say(
        f"Study {result['study']}: {result['viewers']} viewers; "
        f"a result takes {result['min_viewers']}."
    )
    conditions = result["conditions"]
    rows = [
        [heading, *(cell(one["scores"][item]) for one in conditions)]
        for item, heading in result["items"].items()
    ]
    _table(["From 1 to 5 (95 % interval)", *(one["name"] for one in conditions)], rows)
    for one in result["preferences"]:
        _say(f"{one['with']} is preferred to {one['without']}: {cell(one['share'])}")


def inventory(result: Result) -> None:
    datasets = [
        [one["dataset"], f"{one['minutes']:.1f}", one["created"]] for one in result["datasets"]
    ]
    models = [
        [
            *(one[key] for key in ("model", "kind", "dataset", "created")),
            "champion" * one["champion"],
        ]
        for one in result["models"]
    ]
    detectors = [[one["detector"], one["created"]] for one in result["detectors"]]
    _say(
        f"Workspace {result['workspace']}"
        + ("" if datasets or models or detectors else " is empty.")
    )
    _table(["Dataset", "Minutes", "Created"], datasets)
    _table(["Model", "Kind", "Dataset", "Created", ""], models)
    _table(["Chorus detector", "Created"], detectors)


def details(result: Result, indent: str = "") -> None:
    for name, value in result.items():
        if isinstance(value, dict):
            _say(f"{indent}{name}:")
            details(value, indent + "  ")
        elif name == "sources":
            rows = [[one["source"], one["status"], one["split"] or one["reason"]] for one in value]
            _table(["Source", "Status", "Split or reason"], rows)
        else:
            _say(f"{indent}{name}: {f'{value:.4g}' if isinstance(value, float) else value}")


def _clock(seconds: float | None) -> str:
    return "?" if seconds is None else "{}:{:02}".format(*divmod(round(seconds), 60))


def _say(line: str) -> None:
    print(plain(line))


def _titled(tables: Iterable[Table]) -> None:
    has_gaps = False
    for table in tables:
        rows = [["–" if cell == figure(None) else cell for cell in row] for row in table["rows"]]
        has_gaps |= rows != table["rows"]
        _say(table["title"])
        _table(table["header"], rows)
        print()
    if has_gaps:
        _say(f"–: {figure(None)}")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size  # Korean letters and emoji are two cells wide

    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines if len(lines) > 1 else ():
        print("  ".join(map(set_cell_size, line, widths)).rstrip())
