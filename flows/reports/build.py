"""A build's reports: the dataset card, the table of sources, and the review pages."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from prefect.artifacts import create_table_artifact

from syncdance.flows.reports.markdown import artifact_key, escaped, picture, publish, table
from syncdance.flows.reports.pictures import MADE, REAL, Chart
from syncdance.storage.datasets import Row, StoredDataset

_PAGE, _PAGES = 20, 3  # of review pictures; a page of 20 is about 2 MB
_MAX_ROWS = 15


def report_build(dataset: StoredDataset) -> None:
    sources, name = dataset.rows("sources"), dataset.entry.name
    pictured = sorted((row for row in sources if "review" in row["artifacts"]), key=_soundness)
    for first in reversed(range(0, min(len(pictured), _PAGES * _PAGE), _PAGE)):
        page = pictured[first : first + _PAGE]
        publish(
            artifact_key("review", name, str(first // _PAGE + 1)),
            f"Review of {dataset.entry}: {first + 1} to {first + len(page)} of "
            f"{len(pictured)}, worst first",
            "Dancers are in colour and others in grey. "
            "A track is dim where its person is not whole. "
            "The table of sources names every source's picture.",
            *(_review(dataset, row) for row in page),
        )
    rows = [_table_row(dataset, row) for row in sources]
    create_table_artifact(
        rows, artifact_key("sources", name), f"Sources of {escaped(dataset.entry)}"
    )
    publish(artifact_key("dataset", name), f"Dataset {dataset.entry}", *_card(dataset, sources))


def _card(dataset: StoredDataset, sources: list[Row]) -> list[str]:
    manifest = dataset.manifest
    accepted = [row for row in sources if row["status"] == "accepted"]
    left_out = defaultdict(list)
    for row in sources:
        if row["status"] != "accepted":
            # What follows a colon is particular to one source.
            left_out[row["status"], row["reason"].partition(": ")[0]].append(_name(row))
    splits = []
    for side, minutes in manifest["minutes_by_split"].items():
        songs = [row["song"] for row in accepted if row["split"] == side]
        splits.append((side, f"{minutes:.1f}", len(songs), len(set(songs))))
    facts = {
        "Clips": f"{manifest['n_duets']} duets and {manifest['n_solos']} solos",
        "Motion": "2D, 15 joints, 30 frames a second",
        "Genres": _tally(row["genre"] for row in accepted),
        "Licences": _tally(row["licence"] for row in accepted),
        "Uploaders": _tally(row["uploader"] for row in accepted),
        "Corrected for stretch": sum(row["stretch"] != 1 for row in accepted),
        "Settings": ", ".join(
            f"{name}: {value}" for name, value in manifest["settings"].items() if value
        ),
        "Corrections": manifest["corrections_file"] or "none",
        "Parent version": manifest["parent"] or "none",
        "Folder": dataset.entry.workspace.locate(dataset.entry.folder),
    }
    commonest = sorted(left_out.items(), key=lambda item: -len(item[1]))[:_MAX_ROWS]
    reasons = [(*why, len(names), names[0]) for why, names in commonest]
    return [
        f"**{manifest['minutes']:.1f} of {manifest['minutes_in']:.1f} minutes kept**, "
        f"from {len(accepted)} of {len(sources)} sources.",
        _minutes_chart(manifest),
        table(["Split", "Minutes", "Sources", "Songs"], splits),
        "## Left out\n\n" + table(["Status", "Reason", "Sources", "Such as"], reasons)
        if reasons
        else "",
        "## About",
        table(["", ""], facts.items()),
        "The footage and its music belong to their makers. "
        "Check their terms before you share this dataset.",
    ]


def _minutes_chart(manifest: Row) -> str:
    kept = {f"kept: {side}": minutes for side, minutes in manifest["minutes_by_split"].items()}
    lost = {
        f"lost: {why[:60]}": minutes for why, minutes in list(manifest["minutes_lost"].items())[:10]
    }
    bars = kept | lost
    chart = Chart(height=0.8 + 0.28 * len(bars))
    (axes,) = chart.axes
    drawn = axes.barh(
        range(len(bars)), list(bars.values()), color=[REAL] * len(kept) + [MADE] * len(lost)
    )
    # Reasons can quote a site, whose dollar signs must not start a formula.
    axes.set_yticks(range(len(bars)), list(bars), parse_math=False)
    axes.bar_label(drawn, fmt="%.2f", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel("minutes")
    return chart.markdown("Minutes kept, and lost by reason")


def _review(dataset: StoredDataset, row: Row) -> str:
    lost = ", ".join(f"{seconds:.1f} s {reason}" for reason, seconds in row["lost_s"].items())
    summary = (
        f"{row['reason'] or row['split']}; {row['kept_s']:.1f} of {row['seconds']:.1f} s kept; "
        f"{row['observed']:.0%} of joints measured" + (f"; lost {lost}" if lost else "")
    )
    image = picture(
        dataset.artifact(row, "review").read_bytes(), "jpeg", "Skeletons, tracks and music"
    )
    return f"### {escaped(_name(row))}\n\n{escaped(summary)}\n\n{image}"


def _table_row(dataset: StoredDataset, row: Row) -> Row:
    review = row["artifacts"].get("review")
    return {
        "name": _name(row),
        **{column: row[column] or "" for column in ("status", "reason", "split", "song")},
        "seconds": round(row["seconds"], 1),
        "kept": round(row["kept_s"], 1),
        "stretch": round(row["stretch"] or 1, 2),
        **{column: row[column] or "" for column in ("uploader", "licence", "source")},
        "picture": dataset.entry.workspace.locate(review) if review else "",
    }


def _soundness(row: Row) -> float:
    # A duplicate was left out for no fault that its picture would show.
    return (row["kept_s"] + row["lost_s"].get("duplicate", 0)) / row["seconds"] * row["observed"]


def _name(row: Row) -> str:
    return row["title"] or PurePath(row["source"]).name


def _tally(values: Iterable[str]) -> str:
    counts = Counter(value or "not stated" for value in values)
    listed = ", ".join(f"{value} ({count})" for value, count in counts.most_common(8))
    return listed + (f" and {len(counts) - 8} more" if len(counts) > 8 else "")
