"""Sources that share music, and those that are the same video uploaded again."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from syncdance import progress
from syncdance.clock import FPS
from syncdance.skeleton import mirrored
from syncdance.storage.artifacts import Artifact
from syncdance.tasks.motion.casting import is_whole, shape_of
from syncdance.tasks.motion.parts import StoredMotion
from syncdance.tasks.music.fingerprint import Fingerprint
from syncdance.tasks.music.matching import Library, Match

# About 2,100 minutes, in 0.7 GB. In a far larger library, every triplet is too common to count.
_LIBRARY_PEAKS = 1_500_000
_MIN_COPIED_SHARE = 0.7
_MAX_MISS = 0.3  # of the dance's own movement; two people on one choreography differ by more


@dataclass(frozen=True)
class Candidate:
    content: str
    fingerprints: Sequence[Artifact]  # of its own sound, and then of any whole track
    motion: Artifact
    seconds: float


@dataclass(frozen=True)
class Repeat:
    first: str
    second: str
    same_dance: bool


def find_repeats(candidates: Sequence[Candidate], compared: Collection[str]) -> list[Repeat]:
    """Every pair with music in common, but for pairs that were both `compared` before."""
    if len(candidates) < 2 or all(one.content in compared for one in candidates):
        return []
    in_order = sorted(candidates, key=lambda one: one.content not in compared)
    sounds = [(one, artifact) for one in in_order for artifact in one.fingerprints]
    fingerprints = in_order[0].motion.workspace.for_each(
        lambda sound: Fingerprint(**sound[1].read()), sounds
    )
    first_new = sum(one.content in compared for one, _ in sounds)
    repeats: dict[frozenset[str], Repeat] = {}
    for index, found, match in _matches(fingerprints, first_new):
        (one, artifact), (other, other_artifact) = sounds[index], sounds[found]
        pair = frozenset((one.content, other.content))
        if other is one or (pair in repeats and repeats[pair].same_dance):
            continue
        if artifact is one.fingerprints[0] and other_artifact is other.fingerprints[0]:
            repeats[pair] = _judge(one, other, match, compared)
        else:
            repeats.setdefault(pair, Repeat(one.content, other.content, same_dance=False))
    return list(repeats.values())


def _matches(sounds: Sequence[Fingerprint], first_new: int) -> Iterator[tuple[int, int, Match]]:
    """Each sound from `first_new` on, against its own library and the earlier ones."""
    n_peaks = np.cumsum([len(sound.time_s) for sound in sounds])
    starts = np.unique(n_peaks // _LIBRARY_PEAKS, return_index=True)[1].tolist()
    for start, stop in itertools.pairwise([*starts, len(sounds)]):
        library, asking = Library(sounds[start:stop]), range(max(start, first_new), len(sounds))
        for index in progress.track(asking, "Matching songs", len(asking)):
            for found, match in library.matches(sounds[index], skip=index - start).items():
                yield index, start + found, match


def _judge(one: Candidate, other: Candidate, match: Match, compared: Collection[str]) -> Repeat:
    shared_s = match.stop_s - match.start_s
    within = [
        shared_s > _MIN_COPIED_SHARE * one.seconds,
        shared_s * match.speed > _MIN_COPIED_SHARE * other.seconds,
    ]
    same = any(within) and _same_dance(StoredMotion(one.motion), StoredMotion(other.motion), match)
    # Of two whole copies, the one that an earlier version used stays, or else the longer.
    is_copy = within[0] and (
        not within[1] or other.content in compared or one.seconds < other.seconds - 0.1
    )
    first, second = (one, other) if is_copy else (other, one)
    return Repeat(first.content, second.content, same)


def _same_dance(motion: StoredMotion, other: StoredMotion, match: Match) -> bool:
    """Whether the longest-seen dancer of `motion` is in `other`, perhaps mirrored."""
    frames, moves = max(_dancers(motion), key=lambda dancer: len(dancer[0]))
    there = np.rint(match.offset_s * FPS + match.speed * frames)
    for other_frames, other_moves in _dancers(other):
        _, mine, theirs = np.intersect1d(there, other_frames, return_indices=True)
        if len(mine) > len(frames) / 3:
            own = _standardised(moves[mine])
            for version in (other_moves[theirs], mirrored(other_moves[theirs])):
                if abs(own - _standardised(version)).mean() < _MAX_MISS:
                    return True
    return False


def _dancers(motion: StoredMotion) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each dancer's whole frames, and their joints about the hips in those."""
    for part in motion:
        for track in part.dancers().values():
            if (whole := is_whole(track.joints)).any():
                yield track.frames[whole], shape_of(track.joints, track.size)[whole]


def _standardised(moves: np.ndarray) -> np.ndarray:
    """Each axis apart, so that a stretched copy is still a copy."""
    moves = moves - moves.mean(0)
    return moves / (abs(moves).mean((0, 1)) + 1e-9)
