"""Joining broken tracks, with the hindsight that following frame by frame lacks."""

import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.motion.following import Sightings
from syncdance.tasks.motion.links import Ends, link_costs
from syncdance.tasks.motion.matching import best_pairs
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
    gap = heads.frame - tails.frame[:, None]
    in_order = (heads.frame > heads.frame[:, None]) & (tails.frame > tails.frame[:, None])
    before, after = np.nonzero((gap > -_MAX_OVERLAP) & (gap <= max_gap) & in_order)
    costs = np.full(gap.shape, np.inf)
    # Of two pieces that fit, the longer is likelier to be the dancer and the shorter a ghost.
    scrappy = 2.0 / np.sqrt([len(rows) for rows in pieces])
    costs[before, after] = (
        link_costs(tails, before, heads, after) + scrappy[before] + scrappy[after]
    )

    successor = dict(zip(*best_pairs(costs, _MAX_COST), strict=True))
    joined = []
    for piece in sorted(set(range(len(pieces))) - set(successor.values())):
        rows = pieces[piece]
        while piece in successor:
            piece = successor[piece]
            later = pieces[piece]
            rows = np.concatenate([rows, later[seen.frame[later] > seen.frame[rows[-1]]]])
        joined.append(rows)
    return joined
