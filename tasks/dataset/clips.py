"""Cutting one source's motion into clips, and accounting for every other second."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from syncdance.body import apparent_size
from syncdance.clock import FPS, long_runs, runs
from syncdance.skeleton import MID_HIP
from syncdance.tasks.dataset.corrections import EXCLUDED
from syncdance.tasks.motion.casting import DANCER, MIN_LIVELINESS, is_whole, liveliness, prominence
from syncdance.tasks.motion.staging import Motion

SOLO = -1
_MIN_STANDING = 4 * FPS  # a shorter stillness is a held pose
_TOUCHING = 1.0  # torsos between hips; closer than this for long, one dancer hides the other


@dataclass(frozen=True)
class ClipRule:
    min_frames: int
    exact: bool  # clips are exactly `min_frames` long, and the rest of a span is dropped


@dataclass(frozen=True)
class Span:
    start_frame: int
    n_frames: int
    lead: int
    partner: int = SOLO

    @property
    def frames(self) -> slice:
        return slice(self.start_frame, self.start_frame + self.n_frames)


@dataclass(frozen=True)
class Dancer:
    """One track on its shot's frames."""

    track: int
    joints: np.ndarray  # [frames, 15, 2]
    observed: np.ndarray  # [frames, 15]
    size: np.ndarray  # [frames]
    usable: np.ndarray  # [frames]


def cut_clips(
    motion: Motion,
    barred: dict[str, np.ndarray],
    rule: ClipRule,
    given_leads: frozenset[int],
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """The columns of the clips table, and the seconds outside them by reason.

    `barred` names masks [frames] of time that no clip may use. A track in `given_leads` leads
    every clip that it is in.
    """
    allowed = ~np.any(list(barred.values()), axis=0)
    in_view, dancing = np.zeros((2, len(allowed)), bool)
    spans: list[Span] = []
    tracks = motion.tracks().items()
    for _, in_shot in itertools.groupby(tracks, lambda item: motion.shot[item[1].start]):
        rows_of = {track: rows for track, rows in in_shot if motion.role[rows.start] == DANCER}
        if not rows_of:
            continue
        start = min(motion.frame[rows.start] for rows in rows_of.values())
        shot = slice(start, max(motion.frame[rows.stop - 1] for rows in rows_of.values()) + 1)
        dancers = [_dancer(motion, track, rows, shot) for track, rows in rows_of.items()]
        in_view[shot] |= np.any([is_whole(dancer.joints) for dancer in dancers], axis=0)
        dancing[shot] |= np.any([dancer.usable for dancer in dancers], axis=0)
        dancers = [replace(dancer, usable=dancer.usable & allowed[shot]) for dancer in dancers]
        found = _choose_spans(dancers, rule.min_frames, given_leads)
        spans += [replace(span, start_frame=span.start_frame + start) for span in found]
    if rule.exact:
        spans = [part for span in spans for part in _whole_parts(span, rule.min_frames)]
    spans.sort(key=lambda span: (span.start_frame, span.lead, span.partner))

    sharing = np.zeros(len(allowed))
    for span in spans:
        sharing[span.frames] += 1
    columns = {
        name: np.array([getattr(span, name) for span in spans], int)
        for name in Span.__annotations__
    }
    columns["weight"] = np.array([np.mean(1 / sharing[span.frames]) for span in spans])

    lost, unexplained = {}, sharing == 0
    excluded = barred.get("excluded", False) | _of_excluded_tracks(motion, len(allowed)) & ~dancing
    causes = {
        **barred,
        "excluded": excluded,
        "no whole dancer in view": ~in_view,
        "not dancing": ~dancing,
    }
    for reason, frames in (*causes.items(), ("too short a span", unexplained)):
        if count := int((unexplained & frames).sum()):
            lost[reason] = count / FPS
        unexplained = unexplained & ~frames
    return columns, lost


def _of_excluded_tracks(motion: Motion, n_frames: int) -> np.ndarray:
    """[frames] in which a correction took a whole dancer off the stage. Their pixels stay."""
    taken = is_whole(motion.pixels) & ~is_whole(motion.stage)
    taken &= np.isin(motion.role, [DANCER, EXCLUDED])
    return np.isin(np.arange(n_frames), motion.frame[taken])


def _dancer(motion: Motion, track: int, rows: slice, shot: slice) -> Dancer:
    margins = (motion.frame[rows.start] - shot.start, shot.stop - 1 - motion.frame[rows.stop - 1])

    def padded(values: np.ndarray, filler: float) -> np.ndarray:
        return np.pad(values, [margins] + [(0, 0)] * (values.ndim - 1), constant_values=filler)

    joints = motion.stage[rows]
    size = apparent_size(joints)
    still = liveliness(joints, size) < MIN_LIVELINESS
    usable = is_whole(joints) & ~long_runs(still, min(_MIN_STANDING, len(still)))
    observed = padded(motion.observed[rows], False)
    return Dancer(
        track, padded(joints, np.nan), observed, padded(size, np.nan), padded(usable, False)
    )


def _choose_spans(
    dancers: list[Dancer], min_frames: int, given_leads: frozenset[int]
) -> list[Span]:
    """Duets until every dancer is in one wherever they can be, then solos for the time left."""
    hips = np.stack([dancer.joints[:, MID_HIP, 0] for dancer in dancers])
    sizes = np.stack([dancer.size for dancer in dancers])
    standing = prominence(hips, sizes, np.stack([dancer.observed.mean(-1) for dancer in dancers]))

    duets = []
    for first, second in itertools.combinations(range(len(dancers)), 2):
        for start, stop in runs(dancers[first].usable & dancers[second].usable):
            if stop - start >= min_frames:
                pair, frames = [first, second], slice(start, stop)
                claims = standing[pair, frames].sum(-1)
                apart = abs(hips[first, frames] - hips[second, frames]) / sizes[pair, frames].mean(
                    0
                )
                worth = claims.sum() / (1 + 0.2 * np.mean(abs(apart - 2 * _TOUCHING)))
                given = [dancers[index].track in given_leads for index in pair]
                if (given[1], claims[1]) > (given[0], claims[0]):
                    pair.reverse()
                duets.append((worth, pair, frames))

    spans = []
    placed = np.zeros(hips.shape, bool)
    for _, pair, frames in sorted(duets, key=lambda duet: -duet[0]):
        is_first_duet = (~placed[:, frames].any(0)).sum() >= FPS
        if is_first_duet or (~placed[pair, frames]).sum(-1).max() >= min_frames:
            placed[pair, frames] = True
            lead, partner = (dancers[index].track for index in pair)
            spans.append(Span(frames.start, frames.stop - frames.start, lead, partner))
    for index in np.argsort(-standing.sum(-1)):
        for start, stop in runs(dancers[index].usable):
            left_out = start + np.flatnonzero(~placed[:, start:stop].any(0))
            if stop - start >= min_frames and len(left_out) >= FPS:
                # A solo reaches into the duets beside it only as far as its least length needs.
                first = max(start, min(left_out[0], left_out[-1] + 1 - min_frames))
                last = max(left_out[-1] + 1, first + min_frames)
                placed[index, first:last] = True
                spans.append(Span(first, last - first, dancers[index].track))
    return spans


def _whole_parts(span: Span, n_frames: int) -> list[Span]:
    starts = range(span.start_frame, span.frames.stop - n_frames + 1, n_frames)
    return [replace(span, start_frame=start, n_frames=n_frames) for start in starts]
