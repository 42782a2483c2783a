"""Sources that share music, and those that are the same video uploaded again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from syncdance.body import apparent_size
from syncdance.clock import FPS
from syncdance.skeleton import MID_HIP, mirrored
from syncdance.storage.artifacts import Artifact
from syncdance.tasks.motion.casting import DANCER, is_whole
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.music.fingerprint import Fingerprint
from syncdance.tasks.music.matching import Library, Match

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
    sounds = [(one, artifact) for one in candidates for artifact in one.fingerprints]
    fingerprints = [Fingerprint(**artifact.read()) for _, artifact in sounds]
    library = Library(fingerprints)
    repeats: dict[frozenset[str], Repeat] = {}
    for index, (one, artifact) in enumerate(sounds):
        if one.content in compared:
            continue
        for found, match in library.matches(fingerprints[index], skip=index).items():
            other, other_artifact = sounds[found]
            pair = frozenset((one.content, other.content))
            if other is one or (pair in repeats and repeats[pair].same_dance):
                continue
            if artifact is one.fingerprints[0] and other_artifact is other.fingerprints[0]:
                repeats[pair] = _judge(one, other, match, compared)
            else:
                repeats.setdefault(pair, Repeat(one.content, other.content, same_dance=False))
    return list(repeats.values())


def _judge(one: Candidate, other: Candidate, match: Match, compared: Collection[str]) -> Repeat:
    shared_s = match.stop_s - match.start_s
    within = [
        shared_s > _MIN_COPIED_SHARE * one.seconds,
        shared_s * match.speed > _MIN_COPIED_SHARE * other.seconds,
    ]
    same = any(within) and _same_dance(
        Motion(**one.motion.read()), Motion(**other.motion.read()), match
    )
    # Of two whole copies, the one that an earlier version used stays, or else the longer.
    is_copy = within[0] and (
        not within[1] or other.content in compared or one.seconds < other.seconds - 0.1
    )
    first, second = (one, other) if is_copy else (other, one)
    return Repeat(first.content, second.content, same)


def _same_dance(motion: Motion, other: Motion, match: Match) -> bool:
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


def _dancers(motion: Motion) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each dancer's whole frames, and their joints about the hips in those."""
    dancers = []
    for rows in motion.tracks().values():
        joints, whole = motion.stage[rows], is_whole(motion.stage[rows])
        if motion.role[rows.start] == DANCER and whole.any():
            shape = (joints - joints[:, [MID_HIP]]) / apparent_size(joints)[:, None, None]
            dancers.append((motion.frame[rows][whole], shape[whole]))
    return dancers


def _standardised(moves: np.ndarray) -> np.ndarray:
    """Each axis apart, so that a stretched copy is still a copy."""
    moves = moves - moves.mean(0)
    return moves / (abs(moves).mean((0, 1)) + 1e-9)
