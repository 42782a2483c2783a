"""A user's corrections: exclude a source, span or track, pick the lead, or undo a swap."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError, UnusableSource, require
from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.sources.expand import resolve
from syncdance.tasks.sources.spreadsheet import parse_time, read_rows

EXCLUDED = "excluded"  # the role of a track that is excluded whole
_COLUMNS = ("source", "action", "track", "other", "start", "end", "note")
_TRACKS_NEEDED = {"exclude": 0, "lead": 1, "swap": 2}
_MEASURED = ("pixels", "stage", "confidence", "observed")


@dataclass(frozen=True)
class Correction:
    action: str
    track: int | None = None
    other: int | None = None
    start_s: float = 0.0
    end_s: float | None = None

    @property
    def excludes_source(self) -> bool:
        return self == Correction("exclude")

    @property
    def tracks(self) -> list[int]:
        return [track for track in (self.track, self.other) if track is not None]

    def covers(self, frames: np.ndarray) -> np.ndarray:
        end_s = math.inf if self.end_s is None else self.end_s
        return (frames >= self.start_s * FPS) & (frames < end_s * FPS)

    def check_within(self, n_frames: int) -> None:
        # A spreadsheet may turn 1:05 into 01:05:00, which would otherwise correct nothing.
        if self.start_s * FPS >= n_frames:
            raise UnusableSource(
                f"its corrections start after its end: at {self.start_s:g} s of "
                f"{n_frames / FPS:.1f} s; write seconds (83.5) or minutes and seconds (1:23.5)"
            )


def read_corrections(path: Path, addresses: Sequence[str]) -> dict[str, list[Correction]]:
    """By source. A row names one of `addresses` as a list would, or by a file name of its own."""
    rows = read_rows(path, required=["source", "action"])
    if rows is None:
        raise SyncdanceError(f"{path} needs a header row with the columns source and action")
    corrections: dict[str, list[Correction]] = {}
    for place, row in rows:
        name = row.get("source", "")
        address = resolve(name, path.parent).address
        if address not in addresses:
            ending = normalize("NFC", "/" + name.replace("\\", "/"))
            alike = [one for one in addresses if name and normalize("NFC", one).endswith(ending)]
            require(alike, f"{place}: {name!r} is not among the sources")
            require(
                len(alike) == 1, f"{place}: {len(alike)} sources are named {name}; give its path"
            )
            address = alike[0]
        corrections.setdefault(address, []).append(_parse(row, place))
    return corrections


def _parse(row: dict[str, str], place: str) -> Correction:
    # A misspelt column would otherwise turn the exclusion of a span into that of its source.
    for name, cell in row.items():
        is_stray_number = name not in _COLUMNS and re.fullmatch(r"[\d:.,]+", cell)
        require(
            not is_stray_number, f"{place}: the column {name!r} is not one of {', '.join(_COLUMNS)}"
        )
    action = row.get("action", "").lower()
    require(
        action in _TRACKS_NEEDED, f"{place}: the action {action!r} is not exclude, lead or swap"
    )
    tracks: list[int | None] = []
    for index, column in enumerate(("track", "other")):
        cell = row.get(column, "").removesuffix(".0")
        require(
            cell or index >= _TRACKS_NEEDED[action], f"{place}: {action} needs a number in {column}"
        )
        require(not cell or cell.isdecimal(), f"{place}: {cell!r} is not a track number")
        tracks.append(int(cell) if cell else None)
    require(action == "swap" or tracks[1] is None, f"{place}: only a swap takes an other track")
    require(action != "swap" or tracks[0] != tracks[1], f"{place}: a swap needs two tracks")
    start_s, end_s = (
        parse_time(row[name], place) if row.get(name) else None for name in ("start", "end")
    )
    require(end_s is None or end_s > (start_s or 0), f"{place}: the end is not after the start")
    require(action != "lead" or start_s is end_s is None, f"{place}: a lead takes no start or end")
    return Correction(action, tracks[0], tracks[1], start_s or 0.0, end_s)


def check_tracks(correction: Correction, track: np.ndarray, shot: np.ndarray) -> None:
    """Against these columns [rows] of the motion."""
    shots = set()
    for number in correction.tracks:
        if not (own := track == number).any():
            raise UnusableSource(f"its corrections name track {number}, which it does not have")
        shots.add(shot[own.argmax()])
    if len(shots) > 1:
        raise UnusableSource(
            f"its corrections swap tracks {correction.track} and {correction.other}, of two shots"
        )


def correct_motion(motion: Motion, corrections: Sequence[Correction]) -> Motion:
    """Apply, in order, the corrections that name a track. Tracks keep their numbers."""
    for correction in corrections:
        check_tracks(correction, motion.track, motion.shot)  # a swap may have emptied one
        own = motion.track == correction.track
        if correction.action == "swap":
            motion = _swapped(motion, correction)
        elif correction.action == "lead":
            motion = replace(motion, role=np.where(own, DANCER, motion.role))
        else:
            gone = (own & correction.covers(motion.frame))[:, None, None]
            role = np.where(own, EXCLUDED, motion.role) if gone[own].all() else motion.role
            motion = replace(motion, role=role, stage=np.where(gone, np.nan, motion.stage))
    return motion


def _swapped(motion: Motion, correction: Correction) -> Motion:
    pair = correction.tracks
    both = np.isin(motion.track, pair)
    track = np.where(both & correction.covers(motion.frame), sum(pair) - motion.track, motion.track)

    # Each track needs a row for every frame that it spans, also where it now has a gap.
    parts = []
    for number, before in motion.tracks().items():
        if len(rows := np.flatnonzero(track == number)):
            frames = np.arange(motion.frame[rows].min(), motion.frame[rows].max() + 1)
            part = {"frame": frames}
            for name in ("track", "shot", "role"):
                part[name] = np.full(len(frames), getattr(motion, name)[before.start])
            for name in _MEASURED:
                values = getattr(motion, name)
                blank = False if values.dtype == bool else np.nan
                part[name] = np.full((len(frames), *values.shape[1:]), blank, values.dtype)
                part[name][motion.frame[rows] - frames[0]] = values[rows]
            parts.append(part)
    return Motion(
        *(np.concatenate([part[field.name] for part in parts]) for field in fields(Motion))
    )
