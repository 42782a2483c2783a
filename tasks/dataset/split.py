"""Dividing sources between training, validation and test, never through a song."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from syncdance.storage.keys import digest

TRAIN = "train"
MEDLEY = "medley"  # shares music with two sides, and so may join neither
_MIN_SONGS = {"test": 2, "validation": 5}


@dataclass(frozen=True)
class Member:
    content: str
    kept_s: float
    duet_s: float
    listed: str = ""  # the side that its list gives
    inherited: str = ""  # its side in an earlier version
    since: float = 0  # the first version that held it


def songs_of(n_members: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The groups of members that `links` connect."""
    pairs = np.array([*links], int).reshape(-1, 2)
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(n_members, n_members))
    songs = defaultdict(list)
    for member, song in enumerate(connected_components(graph, directed=False)[1]):
        songs[song].append(member)
    return list(songs.values())


def assign_sides(
    members: Sequence[Member], links: Sequence[tuple[int, int]], shares: Mapping[str, float]
) -> list[str]:
    """Each member's side. `links` join members with music in common; `shares` are held out."""
    sides = _settled_sides(members, links)

    def total(group: Iterable[int], duets: bool = False) -> float:
        return sum(members[index].duet_s if duets else members[index].kept_s for index in group)

    everyone = range(len(members))
    songs = songs_of(len(members), links)
    free = [song for song in songs if not any(sides[index] for index in song)]
    free.sort(key=lambda song: min(digest(members[index].content) for index in song))
    for index in (index for song in free for index in song):
        sides[index] = TRAIN
    trainable = total((index for index in everyone if sides[index] == TRAIN), duets=True)
    spare = trainable / 2  # duet time that may be held out, for training needs it more

    for side, share in shares.items():
        held = total(index for index in everyone if sides[index] == side)
        wanted = share * total(everyone)
        candidates = [song for song in free if sides[song[0]] == TRAIN]
        if not held and len(songs) >= _MIN_SONGS[side]:
            # One song may be all that a side gets, so it should be a duet of a fitting length.
            fitting = [song for song in candidates if total(song, duets=True) <= spare]
            fitting.sort(key=lambda song: (not total(song, duets=True), total(song) > 2 * wanted))
            candidates = fitting
        elif not held:
            continue
        n_training = sides.count(TRAIN)
        for song in candidates:
            leaves_training = n_training > len(song)
            fits = not held or held + total(song) / 2 <= wanted
            if fits and leaves_training and total(song, duets=True) <= spare:
                held, spare = held + total(song), spare - total(song, duets=True)
                n_training -= len(song)
                for index in song:
                    sides[index] = side
    return [side or TRAIN for side in sides]


def _settled_sides(members: Sequence[Member], links: Sequence[tuple[int, int]]) -> list[str]:
    """The sides that lists and earlier versions decide, directly or through shared music."""
    neighbours = defaultdict(set)
    for first, second in links:
        neighbours[first].add(second)
        neighbours[second].add(first)
    sides = [member.listed for member in members]
    for index in sorted(range(len(members)), key=lambda index: members[index].since):
        inherited = members[index].inherited
        # A list that moves one source of a song moves its covers with it.
        if inherited and not any(members[one].listed for one in (index, *neighbours[index])):
            beside = {sides[other] for other in neighbours[index]} - {"", MEDLEY, inherited}
            sides[index] = MEDLEY if beside else inherited

    waiting = deque(index for index, side in enumerate(sides) if side not in ("", MEDLEY))
    while waiting:
        for index in sorted(neighbours[waiting.popleft()]):
            if not sides[index]:
                beside = {sides[other] for other in neighbours[index]} - {"", MEDLEY}
                sides[index] = beside.pop() if len(beside) == 1 else MEDLEY
                if sides[index] != MEDLEY:
                    waiting.append(index)
    return sides
