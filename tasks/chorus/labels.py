"""A user's table of chorus spans."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from syncdance.errors import SyncdanceError, require
from syncdance.tasks.sources.spreadsheet import parse_time, read_rows

_COLUMNS = ("song", "start_s", "end_s")
_MIN_SPAN_S, _MAX_OVERRUN_S = 1, 3


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float
    place: str  # its line, for messages


@dataclass
class LabelledSong:
    name: str
    path: Path
    artist: str = ""
    spans: list[Span] = field(default_factory=list)  # none in a song with no chorus

    @property
    def group(self) -> str:
        """What is held out together: one artist however it was typed, or else this song alone."""
        return _folded(self.artist) or str(self.path)

    def is_chorus(self, n_seconds: int) -> np.ndarray:
        """[seconds]: whether the middle of each lies in a span."""
        middles, inside = np.arange(n_seconds) + 0.5, np.zeros(n_seconds, bool)
        for span in self.spans:
            require(
                span.start_s < n_seconds and span.end_s <= n_seconds + _MAX_OVERRUN_S,
                f"{span.place}: the span ends at {span.end_s:g} s, but {self.name} lasts "
                f"{n_seconds} s; write seconds (83.5) or minutes and seconds (1:23.5)",
            )
            inside |= (middles >= span.start_s) & (middles < span.end_s)
        return inside


def read_labels(table: Path) -> list[LabelledSong]:
    rows = read_rows(table, _COLUMNS)
    if rows is None:
        raise SyncdanceError(f"{table} needs a header row with the columns {', '.join(_COLUMNS)}")
    songs: dict[Path, LabelledSong] = {}
    has_chorus: dict[Path, bool] = {}
    for place, row in rows:
        name, start, end, artist = (row.get(column, "") for column in (*_COLUMNS, "artist"))
        require(name, f"{place} has no song")
        path = _file_named(name, table.parent, place)
        song = songs.setdefault(path, LabelledSong(name, path))
        song.artist = song.artist or artist
        require(
            not artist or _folded(artist) == _folded(song.artist),
            f"{place}: {name} is by {artist} here, and by {song.artist} above",
        )
        require(bool(start) == bool(end), f"{place} needs both times, or neither for no chorus")
        require(
            has_chorus.setdefault(path, bool(start)) == bool(start),
            f"{place}: {name} has a span, and a row without times that says it has no chorus",
        )
        if start:
            span = Span(parse_time(start, place), parse_time(end, place), place)
            require(
                span.end_s - span.start_s >= _MIN_SPAN_S,
                f"{place}: a span must end at least {_MIN_SPAN_S} s after it starts, "
                f"not run from {start} to {end}",
            )
            song.spans.append(span)
    require(any(has_chorus.values()), f"{table} has no span to learn from")
    # In one order, so that sorting the table changes neither the folds nor the weights.
    return [songs[path] for path in sorted(songs)]


def _file_named(name: str, folder: Path, place: str) -> Path:
    """The file that `name` gives from `folder`, with or without its suffix."""
    # os.path answers for any text, where pathlib raises on what cannot be a name.
    path = folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
    if os.path.isfile(path):  # noqa: PTH113
        return path.resolve()
    beside = path.parent.iterdir() if os.path.isdir(path.parent) else ()  # noqa: PTH112
    found = sorted(
        file
        for file in beside
        if _folded(path.name) in (_folded(file.stem), _folded(file.name)) and file.is_file()
    )
    require(found, f"{place}: there is no file {name} in {folder}")
    require(
        len(found) == 1,
        f"{place}: {name} could be {' or '.join(file.name for file in found)}; name one of them",
    )
    return found[0].resolve()


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
