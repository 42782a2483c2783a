"""From finished sources to a dataset's manifest: repeats, split, proportions and clips."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import NothingUsable
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.tables import Columns
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.aspect import stretches
from syncdance.tasks.dataset.clips import SOLO
from syncdance.tasks.dataset.repeats import Candidate, Repeat, find_repeats
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.dataset.split import MEDLEY, Member, assign_sides, songs_of
from syncdance.tasks.sources.source import Setback, Source
from syncdance.tasks.stages.plan import Planned

_VERSION = 1


@dataclass
class _Finished:
    """A source that went through every stage, and its row of the sources table."""

    planned: Planned
    row: Row
    clips: Columns
    notes: dict[str, Any]

    @property
    def is_accepted(self) -> bool:
        return self.row["status"] == "accepted"

    def reject(self, reason: str, loss: str) -> None:
        lost_s = {**self.row["lost_s"], loss: self.row["kept_s"]}
        self.row.update(status="rejected", reason=reason, kept_s=0.0, lost_s=lost_s)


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
    history = StoredDataset.history(workspace, name)
    key = digest(
        _VERSION, [_identity(outcome) for outcome in outcomes], settings.held_out_shares, notes
    )
    if history and history[-1].manifest["key"] == key:
        return history[-1]

    finished = {one.source.address: _finish(one) for one in outcomes if isinstance(one, Planned)}
    usable = _without_copies([one for one in finished.values() if one.is_accepted])
    repeats = _repeats(usable, history[-1] if history else None)
    compared = {
        one.planned.content: digest(one.planned.plan.every("fingerprint")) for one in usable
    }
    _reject_reuploads(usable, repeats)
    _split([one for one in usable if one.is_accepted], repeats, history, settings)
    accepted = [one for one in usable if one.is_accepted]
    cues = np.array([one.notes["proportions"] for one in accepted], float).reshape(-1, 4)
    for one, stretch in zip(accepted, stretches(cues).tolist(), strict=True):
        one.row["stretch"] = stretch

    sources = [
        _setback_row(one) if isinstance(one, Setback) else finished[one.source.address].row
        for one in outcomes
    ]
    if not accepted:
        reasons = "; ".join(f"{row['source']}: {row['reason']}" for row in sources[:3])
        raise NothingUsable(f"no source is usable: {reasons}" + "; …" * (len(sources) > 3), sources)
    clips = [clip for one in accepted for clip in _clip_rows(one)]
    manifest = {
        "key": key,
        "parent": history[-1].entry.version if history else None,
        "settings": asdict(settings),
        **_totals(sources, clips),
        **notes,
        "compared": compared,
    }
    rows = {"sources": sources, "clips": clips, "matches": [asdict(one) for one in repeats]}
    return StoredDataset.publish(workspace, name, rows, manifest)


def _identity(outcome: Planned | Setback) -> object:
    if isinstance(outcome, Setback):
        return _setback_row(outcome)
    return _source_row(outcome.source), outcome.source.split, outcome.plan.artifacts()


def _source_row(source: Source) -> Row:
    told = {
        name: getattr(source, name) for name in ("title", "uploader", "licence", "song", "genre")
    }
    return {"source": source.address, **told}


def _setback_row(setback: Setback) -> Row:
    outcome = {"status": setback.status, "reason": setback.reason, "seconds": setback.seconds}
    lost_s = {setback.reason: setback.seconds} if setback.seconds else {}
    return {
        **_source_row(setback.source),
        **outcome,
        "kept_s": 0.0,
        "lost_s": lost_s,
        "artifacts": {},
    }


def _finish(planned: Planned) -> _Finished:
    clips, notes = planned.plan["clips"].read(), planned.plan["clips"].notes()
    lost_s = notes["lost_s"]
    has_clips = len(clips["lead"]) > 0
    row = {
        **_source_row(planned.source),
        "status": "accepted" if has_clips else "rejected",
        "reason": None if has_clips else f"it gives no clip: {max(lost_s, key=lost_s.get)}",
        "content": planned.content,
        "seconds": notes["seconds"],
        "kept_s": notes["seconds"] - sum(lost_s.values()) if has_clips else 0.0,
        "lost_s": lost_s,
        "observed": notes["observed_share"],
        "music_offset": notes["music_offset"],
        "artifacts": {kind: artifact.place for kind, artifact in planned.plan.artifacts().items()},
    }
    return _Finished(planned, row, clips, notes)


def _without_copies(finished: list[_Finished]) -> list[_Finished]:
    originals: dict[str, _Finished] = {}
    for one in finished:
        original = originals.setdefault(one.planned.content, one)
        if original is not one:
            one.reject(f"it is the same file as {original.row['source']}", "duplicate")
    return list(originals.values())


def _repeats(finished: list[_Finished], parent: StoredDataset | None) -> list[Repeat]:
    """Pairs that the parent version has compared are not compared again."""
    candidates = [
        Candidate(
            one.planned.content,
            one.planned.plan.every("fingerprint"),
            one.planned.plan["motion"],
            one.row["seconds"],
        )
        for one in finished
    ]
    before = parent.manifest["compared"] if parent else {}
    compared = {
        one.content for one in candidates if before.get(one.content) == digest(one.fingerprints)
    }
    known = [Repeat(**row) for row in parent.rows("matches")] if parent else []
    known = [one for one in known if {one.first, one.second} <= compared]
    return known + find_repeats(candidates, compared)


def _reject_reuploads(finished: list[_Finished], repeats: list[Repeat]) -> None:
    by_content = {one.planned.content: one for one in finished}
    for repeat in repeats:
        copy, original = by_content[repeat.first], by_content[repeat.second]
        if (
            repeat.same_dance
            and copy.is_accepted
            and original.is_accepted
            and not _kept_apart(copy, original)
        ):
            copy.reject(f"it is a re-upload of {original.row['source']}", "duplicate")


def _kept_apart(first: _Finished, second: _Finished) -> bool:
    """Whether their list says that they are different songs."""
    songs = {one.planned.source.song.casefold() for one in (first, second)}
    return len(songs) == 2 and "" not in songs


def _split(
    finished: list[_Finished],
    repeats: list[Repeat],
    history: list[StoredDataset],
    settings: DatasetSettings,
) -> None:
    place = {one.planned.content: index for index, one in enumerate(finished)}
    links = [
        (place[one.first], place[one.second])
        for one in repeats
        if {one.first, one.second} <= set(place)
    ]
    links = [(a, b) for a, b in links if not _kept_apart(finished[a], finished[b])]
    named = defaultdict(list)
    for index, one in enumerate(finished):
        named[one.planned.source.song.casefold()].append(index)
    links += [
        pair for song, own in named.items() if song for pair in itertools.combinations(own, 2)
    ]

    # Every earlier version counts, so a source that was missing for a while returns to its side.
    # One that was saved again is known by its address.
    inherited: dict[str, str] = {}
    since: dict[str, int] = {}
    for dataset in history:
        for row in dataset.rows("sources", ["source", "content", "split"]):
            for name in (row["content"], row["source"]) if row["split"] else ():
                inherited[name] = row["split"]
                since.setdefault(name, dataset.entry.version)
    members = []
    for one in finished:
        content, source = one.planned.content, one.planned.source
        name = content if content in inherited else source.address
        duets = one.clips["partner"] != SOLO
        duet_s = float((one.clips["n_frames"] * one.clips["weight"])[duets].sum() / FPS)
        # A known file has a better claim to its side than a known address.
        claim = since.get(content, math.inf)
        members.append(
            Member(content, one.row["kept_s"], duet_s, source.split, inherited.get(name, ""), claim)
        )
    sides = assign_sides(members, links, settings.held_out_shares)
    for one, side in zip(finished, sides, strict=True):
        if side == MEDLEY:
            one.reject(
                "it is a medley or cover whose music lies on another side of the split", "medley"
            )
        else:
            one.row["split"] = side
    for song in songs_of(len(finished), [(a, b) for a, b in links if sides[a] == sides[b]]):
        rows = [finished[index].row for index in song]
        label = next(
            (row["song"] for row in rows if row["song"]),
            rows[0]["title"] or Path(rows[0]["source"]).stem,
        )
        for row in rows:
            row["song"] = row["song"] or label


def _clip_rows(one: _Finished) -> list[Row]:
    columns = {name: column.tolist() for name, column in one.clips.items()}
    shared = {"source": one.row["source"], "split": one.row["split"]}
    return [
        shared | dict(zip(columns, clip, strict=True))
        for clip in zip(*columns.values(), strict=True)
    ]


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
