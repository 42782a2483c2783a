"""From finished sources to a dataset's manifest: repeats, split, proportions and clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from syncdance.errors import NothingUsable
from syncdance.storage.catalog import Catalog
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset import songs
from syncdance.tasks.dataset.aspect import stretches
from syncdance.tasks.dataset.clips import SOLO
from syncdance.tasks.dataset.rows import clip_rows, finish, setback_row, source_row
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.sources.source import Setback
from syncdance.tasks.stages.plan import Planned

_VERSION = 1


def assemble(
    workspace: Workspace,
    name: str,
    outcomes: Sequence[Planned | Setback],
    settings: DatasetSettings,
    notes: Row,
) -> StoredDataset:
    """The newest version of `name` if nothing has changed, or else a new one.

    `notes` go into its manifest.
    """
    identities = [_identity(outcome) for outcome in outcomes]
    key = digest(_VERSION, identities, settings.held_out_shares, notes)
    # Of two builds at once, the second must see the first one's version and its split.
    with workspace.turn(f"dataset {name}"):
        history = StoredDataset.history(workspace, name)
        newest = Catalog(workspace, "dataset").lookup(name)
        same = StoredDataset(newest) if newest and newest.manifest()["key"] == key else None
        if same and same in history:
            return same
        rows, compared = _tables(workspace, outcomes, history, settings)
        if same:  # but its tables are damaged
            same.restore(rows)
            return same
        manifest = {
            "key": key,
            "parent": history[-1].entry.version if history else None,
            "settings": asdict(settings),
            **_totals(rows["sources"], rows["clips"]),
            **notes,
            "compared": compared,
        }
        return StoredDataset.publish(workspace, name, rows, manifest)


def _tables(
    workspace: Workspace,
    outcomes: Sequence[Planned | Setback],
    history: list[StoredDataset],
    settings: DatasetSettings,
) -> tuple[dict[str, list[Row]], dict[str, str]]:
    """Each table's rows, and the sounds that have been compared, by their source's content."""
    planned = [one for one in outcomes if isinstance(one, Planned)]
    finished = {one.row["source"]: one for one in workspace.for_each(finish, planned)}
    usable = songs.without_copies([one for one in finished.values() if one.is_accepted])
    repeats = songs.compare_sounds(usable, history[-1] if history else None)
    songs.reject_reuploads(usable, repeats)
    originals = [one for one in usable if one.is_accepted]
    songs.split_by_song(originals, repeats, history, settings.held_out_shares)
    accepted = [one for one in usable if one.is_accepted]
    cues = np.array([one.notes["proportions"] for one in accepted], float).reshape(-1, 4)
    for one, stretch in zip(accepted, stretches(cues).tolist(), strict=True):
        one.row["stretch"] = stretch

    sources = [
        setback_row(one) if isinstance(one, Setback) else finished[one.source.address].row
        for one in outcomes
    ]
    if not accepted:
        reasons = "; ".join(f"{row['source']}: {row['reason']}" for row in sources[:3])
        raise NothingUsable(f"no source is usable: {reasons}" + "; …" * (len(sources) > 3), sources)
    clips = [clip for one in accepted for clip in clip_rows(one)]
    rows = {"sources": sources, "clips": clips, "matches": [asdict(one) for one in repeats]}
    return rows, {one.planned.content: one.sound_key for one in usable}


def _identity(outcome: Planned | Setback) -> object:
    if isinstance(outcome, Setback):
        return setback_row(outcome)
    return source_row(outcome.source), outcome.source.split, outcome.plan.artifacts()


def _totals(sources: list[Row], clips: list[Row]) -> Row:
    by_split: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for row in sources:
        if row["status"] == "accepted":
            by_split.update({row["split"]: row["kept_s"] / 60})
        lost.update({reason: seconds / 60 for reason, seconds in row["lost_s"].items()})
    return {
        "minutes": sum(by_split.values()),
        "minutes_in": sum(row["seconds"] for row in sources) / 60,
        "minutes_by_split": dict(by_split),
        "minutes_lost": dict(lost.most_common()),
        "n_sources": dict(Counter(row["status"] for row in sources)),
        "n_duets": sum(clip["partner"] != SOLO for clip in clips),
        "n_solos": sum(clip["partner"] == SOLO for clip in clips),
    }
