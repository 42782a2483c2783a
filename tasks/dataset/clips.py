"""Cutting one source's motion into clips, and accounting for every other second."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from syncdance.clock import FPS, long_runs, runs
from syncdance.tasks.dataset.corrections import EXCLUDED
from syncdance.tasks.motion.casting import DANCER, MIN_LIVELINESS, is_whole, liveliness, prominence
from syncdance.tasks.motion.refining import Track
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
class _Dancer:
    number: int
    track: Track
    standing: np.ndarray  # [the track's frames]: their prominence
    usable: np.ndarray  # likewise
    placed: np.ndarray  # likewise: in a clip so far

    def own(self, frames: slice) -> slice:
        """The rows of the track in `frames` of the source."""
        return slice(frames.start - self.track.start, frames.stop - self.track.start)


def cut_clips(
    motion: Iterable[Motion],
    barred: dict[str, np.ndarray],
    rule: ClipRule,
    given_leads: frozenset[int],
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """The columns of the clips table, and the seconds outside them by reason.

    `barred` names masks [frames] of time that no clip may use. A track in `given_leads` leads
    every clip that it is in.
    """
    allowed = ~np.any(list(barred.values()), axis=0)
    in_view, dancing, taken_off = np.zeros((3, len(allowed)), bool)
    spans: list[Span] = []
    for part in motion:
        taken_off[_of_excluded_tracks(part)] = True
        for dancers in _dancers_by_shot(part):
            for dancer in dancers:
                frames = dancer.track.frames
                in_view[frames] |= is_whole(dancer.track.joints)
                dancing[frames] |= dancer.usable
                dancer.usable[~allowed[frames]] = False
            spans += _choose_spans(dancers, rule.min_frames, given_leads)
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
    excluded = barred.get("excluded", False) | taken_off & ~dancing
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


def _of_excluded_tracks(motion: Motion) -> np.ndarray:
    """The frames in which a correction took a whole dancer off the stage. Their pixels stay."""
    taken = is_whole(motion.pixels) & ~is_whole(motion.stage)
    taken &= np.isin(motion.role, [DANCER, EXCLUDED])
    return motion.frame[taken]


def _dancers_by_shot(motion: Motion) -> Iterator[list[_Dancer]]:
    shot_of = {number: motion.shot[rows.start] for number, rows in motion.tracks().items()}
    for _, in_shot in itertools.groupby(motion.dancers().items(), lambda one: shot_of[one[0]]):
        numbers, tracks = zip(*in_shot, strict=True)
        yield [
            _Dancer(number, track, standing, _is_dancing(track), np.zeros(len(standing), bool))
            for number, track, standing in zip(numbers, tracks, prominence([*tracks]), strict=True)
        ]


def _is_dancing(track: Track) -> np.ndarray:
    still = liveliness(track.joints, track.size) < MIN_LIVELINESS
    return is_whole(track.joints) & ~long_runs(still, min(_MIN_STANDING, len(still)))


def _choose_spans(
    dancers: list[_Dancer], min_frames: int, given_leads: frozenset[int]
) -> list[Span]:
    """Duets until every dancer is in one wherever they can be, then solos for the time left."""
    spans = []
    in_a_clip = np.zeros(max(dancer.track.stop for dancer in dancers), bool)

    def place(frames: slice, *cast: _Dancer) -> None:
        in_a_clip[frames] = True
        for dancer in cast:
            dancer.placed[dancer.own(frames)] = True
        spans.append(Span(frames.start, frames.stop - frames.start, *(one.number for one in cast)))

    for _, frames, pair in sorted(_duets(dancers, min_frames), key=lambda duet: -duet[0]):
        unplaced = max((~one.placed[one.own(frames)]).sum() for one in pair)
        if (~in_a_clip[frames]).sum() >= FPS or unplaced >= min_frames:
            claims = [
                (one.number in given_leads, one.standing[one.own(frames)].sum()) for one in pair
            ]
            place(frames, *(pair[::-1] if claims[1] > claims[0] else pair))
    for dancer in sorted(dancers, key=lambda dancer: -dancer.standing.sum()):
        for start, stop in np.add(runs(dancer.usable), dancer.track.start):
            left_out = start + np.flatnonzero(~in_a_clip[start:stop])
            if stop - start >= min_frames and len(left_out) >= FPS:
                # A solo reaches into the duets beside it only as far as its least length needs.
                first = max(start, min(left_out[0], left_out[-1] + 1 - min_frames))
                place(slice(first, max(left_out[-1] + 1, first + min_frames)), dancer)
    return spans


def _duets(
    dancers: list[_Dancer], min_frames: int
) -> Iterator[tuple[float, slice, tuple[_Dancer, ...]]]:
    """The worth, the frames and the pair of each long span in which two dancers are usable."""
    for pair in itertools.combinations([one for one in dancers if one.usable.any()], 2):
        shared = slice(max(one.track.start for one in pair), min(one.track.stop for one in pair))
        if shared.stop - shared.start < min_frames:
            continue
        for start, stop in runs(np.all([one.usable[one.own(shared)] for one in pair], axis=0)):
            if stop - start >= min_frames:
                frames = slice(shared.start + start, shared.start + stop)
                yield _worth(pair, frames), frames, pair


def _worth(pair: tuple[_Dancer, ...], frames: slice) -> float:
    """Highest for two prominent dancers who are side by side."""
    x, size, standing = (
        np.array([values(one)[one.own(frames)] for one in pair])
        for values in map(attrgetter, ("track.x", "track.size", "standing"))
    )
    apart = abs(x[0] - x[1]) / size.mean(0)
    return standing.sum() / (1 + 0.2 * np.mean(abs(apart - 2 * _TOUCHING)))


def _whole_parts(span: Span, n_frames: int) -> list[Span]:
    starts = range(span.start_frame, span.frames.stop - n_frames + 1, n_frames)
    return [replace(span, start_frame=start, n_frames=n_frames) for start in starts]
