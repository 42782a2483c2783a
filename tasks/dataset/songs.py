"""Which of a dataset's sources are one video or one song, and the side that each song is on."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from syncdance.storage.datasets import StoredDataset
from syncdance.tasks.dataset.repeats import Candidate, Repeat, find_repeats
from syncdance.tasks.dataset.rows import Finished
from syncdance.tasks.dataset.split import MEDLEY, Member, assign_sides, songs_of


def without_copies(finished: list[Finished]) -> list[Finished]:
    originals: dict[str, Finished] = {}
    for one in finished:
        original = originals.setdefault(one.planned.content, one)
        if original is not one:
            one.reject(f"it is a copy of another source: {original.row['source']}", "duplicate")
    return list(originals.values())


def compare_sounds(finished: list[Finished], parent: StoredDataset | None) -> list[Repeat]:
    """Pairs that the parent version has compared are not compared again."""
    before = parent.manifest["compared"] if parent else {}
    compared = {
        one.planned.content for one in finished if before.get(one.planned.content) == one.sound_key
    }
    known = [Repeat(**row) for row in parent.rows("matches")] if parent else []
    still_known = [one for one in known if {one.first, one.second} <= compared]
    return still_known + find_repeats([_candidate(one) for one in finished], compared)


def _candidate(one: Finished) -> Candidate:
    content, plan = one.planned.content, one.planned.plan
    return Candidate(content, plan.every("fingerprint"), plan["motion"], one.row["seconds"])


def reject_reuploads(finished: list[Finished], repeats: list[Repeat]) -> None:
    by_content = {one.planned.content: one for one in finished}
    for repeat in repeats:
        copy, original = by_content[repeat.first], by_content[repeat.second]
        both_in = copy.is_accepted and original.is_accepted
        if repeat.same_dance and both_in and not _named_apart(copy, original):
            copy.reject(
                f"it is a re-upload of another source: {original.row['source']}", "duplicate"
            )


def split_by_song(
    finished: list[Finished],
    repeats: list[Repeat],
    history: list[StoredDataset],
    shares: Mapping[str, float],
) -> None:
    """Fill in each row's split and song."""
    links = _links(finished, repeats)
    sides = assign_sides(_members(finished, history), links, shares)
    for one, side in zip(finished, sides, strict=True):
        if side == MEDLEY:
            one.reject(
                "it is a medley or cover whose music lies on another side of the split", "medley"
            )
        else:
            one.row["split"] = side
    for song in songs_of(len(finished), [(a, b) for a, b in links if sides[a] == sides[b]]):
        rows = [finished[index].row for index in song]
        names = [*(row["song"] for row in rows), rows[0]["title"], Path(rows[0]["source"]).stem]
        for row in rows:
            row["song"] = row["song"] or next(filter(None, names))


def _links(finished: list[Finished], repeats: list[Repeat]) -> list[tuple[int, int]]:
    """The pairs that are one song: by their list's word, or else by their sound."""
    place = {one.planned.content: index for index, one in enumerate(finished)}
    heard = [
        (place[one.first], place[one.second])
        for one in repeats
        if {one.first, one.second} <= place.keys()
    ]
    links = [(a, b) for a, b in heard if not _named_apart(finished[a], finished[b])]
    named = defaultdict(list)
    for index, one in enumerate(finished):
        if one.song:
            named[one.song].append(index)
    return links + [pair for own in named.values() for pair in itertools.combinations(own, 2)]


def _named_apart(first: Finished, second: Finished) -> bool:
    return bool(first.song and second.song and first.song != second.song)


def _members(finished: list[Finished], history: list[StoredDataset]) -> list[Member]:
    """Every earlier version counts, so a source that was away for a while returns to its side."""
    sides: dict[str, str] = {}
    since: dict[str, int] = {}
    for dataset in history:
        for row in dataset.rows("sources", ["source", "content", "split"]):
            if row["split"]:
                sides[row["content"]] = sides[row["source"]] = row["split"]
                since.setdefault(row["content"], dataset.entry.version)

    def member(one: Finished) -> Member:
        content, source = one.planned.content, one.planned.source
        # A file that was saved again is known by its address, with the weakest claim.
        inherited = sides.get(content) or sides.get(source.address, "")
        claim = since.get(content, math.inf)
        return Member(content, one.row["kept_s"], one.duet_s, source.split, inherited, claim)

    return [member(one) for one in finished]
