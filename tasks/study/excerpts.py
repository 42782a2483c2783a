"""Choosing the seconds of the test songs that are shown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from syncdance.clock import FPS, runs
from syncdance.errors import require
from syncdance.models.posture import partner_is_left
from syncdance.models.recordings import Recording
from syncdance.skeleton import mirrored

Chosen = TypeVar("Chosen")

CLIP_FRAMES = 10 * FPS
_DANCE_FRAMES = 60 * FPS  # the paper cuts its clips from dances of a minute
_RUN_UP_FRAMES = 2 * FPS  # in which a model leaves its opening pose
_MIN_CHORUS_FRAMES = 7 * FPS


@dataclass(frozen=True)
class Excerpt:
    """Ten seconds from frame `start` of a recording's music, cut from a dance to `danced`."""

    source: str
    start: int
    danced: range
    seed: int
    lead: np.ndarray | None = None  # the real one's poses [danced frames, 15, 2]


def rated_excerpts(
    recordings: Sequence[Recording], count: int, random: np.random.Generator
) -> list[Excerpt]:
    """Each has a real lead throughout, and no two overlap."""
    by_song: dict[str, list[Excerpt]] = defaultdict(list)
    for recording in recordings:
        by_song[recording.song] += _with_a_lead(recording, random)
    found = _song_by_song(list(by_song.values()), random)
    require(found, "the test split has no unbroken 10 s of dancing; add videos to the dataset")
    require(
        len(found) >= count,
        f"the test split has too little dancing for {count} clips; use --clips {len(found)}",
    )
    return found[:count]


def chorus_and_verse(
    recordings: Sequence[Recording], count: int, random: np.random.Generator
) -> list[tuple[Excerpt, Excerpt]]:
    """Up to `count` pairs of a chorus and the next verse, each from another song."""
    by_song: dict[str, list[tuple[Excerpt, Excerpt]]] = defaultdict(list)
    for recording in recordings:
        for starts in _chorus_and_verse_starts(recording.music.chorus > 0):
            chorus, verse = (
                Excerpt(
                    recording.name,
                    start,
                    range(max(0, start - _RUN_UP_FRAMES), start + CLIP_FRAMES),
                    _seed(random),
                )
                for start in starts
            )
            by_song[recording.song].append((chorus, verse))
    return _song_by_song(list(by_song.values()), random)[: min(count, len(by_song))]


def _with_a_lead(recording: Recording, random: np.random.Generator) -> list[Excerpt]:
    found: list[Excerpt] = []
    for clip in recording.clips:
        if len(clip) < CLIP_FRAMES:
            continue
        # Never mirrored back: a partner on the left would give away that the lead is real.
        on_the_left = clip.is_duet and partner_is_left(clip.poses)
        lead = (mirrored(clip.poses) if on_the_left else clip.poses)[:, 0]
        n_danced = min(_DANCE_FRAMES, len(clip))
        first = int(random.integers(len(clip) % CLIP_FRAMES + 1))
        for at in range(first, len(clip) - CLIP_FRAMES + 1, CLIP_FRAMES):
            earliest, latest = max(0, at + CLIP_FRAMES - n_danced), min(at, len(clip) - n_danced)
            begin = int(random.integers(earliest, latest + 1))
            start = clip.start + at
            danced = range(clip.start + begin, clip.start + begin + n_danced)
            # A group's clips share their time.
            if all(abs(start - other.start) >= CLIP_FRAMES for other in found):
                real = lead[begin : begin + n_danced]
                found.append(Excerpt(recording.name, start, danced, _seed(random), real))
    return found


def _chorus_and_verse_starts(is_chorus: np.ndarray) -> list[tuple[int, int]]:
    found = []
    for begin, end in runs(is_chorus):
        # A short chorus is filled up with what leads into it.
        chorus = max(0, min(begin, end - CLIP_FRAMES))
        gaps = [(max(start, end, chorus + CLIP_FRAMES), stop) for start, stop in runs(~is_chorus)]
        verses = [start for start, stop in gaps if stop - start >= CLIP_FRAMES]
        if end - begin >= _MIN_CHORUS_FRAMES and verses:
            found.append((chorus, verses[0]))
    return found


def _song_by_song(songs: list[list[Chosen]], random: np.random.Generator) -> list[Chosen]:
    """At random, but no song has a second turn before every song has had its first."""
    random.shuffle(songs)
    for song in songs:
        random.shuffle(song)
    return [one for turn in zip_longest(*songs) for one in turn if one is not None]


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))
