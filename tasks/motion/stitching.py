"""Joining broken tracks, with the hindsight that following frame by frame lacks."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from syncdance.clock import FPS
from syncdance.tasks.motion.following import Sightings
from syncdance.tasks.motion.links import Ends, link_costs
from syncdance.tasks.motion.untangling import untangle

_MIN_PIECE = 4  # frames
_MAX_OVERLAP = 5  # frames in which a detector may show one person twice as a track changes hands
# Short gaps are closed first, so that long ones are judged between long pieces.
_GAP_LIMITS = (FPS // 2, 2 * FPS, 15 * FPS)
_MAX_COST = 26


def stitch(seen: Sightings, tracks: np.ndarray) -> np.ndarray:
    """`tracks` [rows] with the pieces of each person under one number, and -1 for scraps."""
    order = np.argsort(tracks, kind="stable")
    pieces = np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1)
    pieces = [rows for rows in pieces if len(rows) >= _MIN_PIECE]
    for max_gap in _GAP_LIMITS:
        if len(pieces) > 1:
            pieces = _join(seen, pieces, max_gap)
    stitched = np.full(len(tracks), -1)
    for track, rows in enumerate(untangle(seen, pieces)):
        stitched[rows] = track
    return stitched


def _join(seen: Sightings, pieces: list[np.ndarray], max_gap: int) -> list[np.ndarray]:
    heads, tails = Ends.of(seen, pieces), Ends.of(seen, [rows[::-1] for rows in pieces])
    before, after = _possible_links(heads.frame, tails.frame, max_gap)
    # Of two pieces that fit, the longer is likelier to be the dancer and the shorter a ghost.
    scrappy = 2.0 / np.sqrt([len(rows) for rows in pieces])
    costs = link_costs(tails, before, heads, after) + scrappy[before] + scrappy[after]

    successor = _cheapest_links(before, after, costs, len(pieces))
    joined = []
    for piece in sorted(set(range(len(pieces))) - set(successor.values())):
        rows = pieces[piece]
        while piece in successor:
            piece = successor[piece]
            later = pieces[piece]
            rows = np.concatenate([rows, later[seen.frame[later] > seen.frame[rows[-1]]]])
        joined.append(rows)
    return joined


def _possible_links(starts: np.ndarray, ends: np.ndarray, max_gap: int) -> tuple[np.ndarray, ...]:
    """Each earlier and later piece [pairs], by the pieces' first and last frames."""
    order = np.argsort(starts, kind="stable")
    earliest = np.maximum(ends - _MAX_OVERLAP, starts)
    first, stop = np.searchsorted(starts[order], [earliest, ends + max_gap], "right")
    before = np.repeat(np.arange(len(starts)), stop - first)
    after = np.concatenate([order[a:b] for a, b in zip(first, stop, strict=True)])
    goes_on = ends[after] > ends[before]
    return before[goes_on], after[goes_on]


def _cheapest_links(
    before: np.ndarray, after: np.ndarray, costs: np.ndarray, n_pieces: int
) -> dict[int, int]:
    """Each piece's successor, if any. Sparse, since an hour's shot has thousands of pieces."""
    fits, pieces = costs < _MAX_COST, np.arange(n_pieces)
    # A column of its own lets each piece go without.
    places = np.r_[before[fits], pieces], np.r_[after[fits], n_pieces + pieces]
    choices = coo_array((np.r_[costs[fits], np.full(n_pieces, _MAX_COST)], places))
    links = zip(*min_weight_full_bipartite_matching(choices), strict=True)
    return {piece: successor for piece, successor in links if successor < n_pieces}
