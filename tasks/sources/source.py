"""One video or keypoints file on its way into a dataset."""

from dataclasses import dataclass
from typing import Literal, Self

from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.storage.artifacts import InputFile


@dataclass(frozen=True)
class Source:
    address: str  # a path, or a URL
    on_web: bool = False  # never guessed from the address, which a stranger's playlist may give
    song: str = ""
    genre: str = ""
    split: str = ""
    music: str = ""
    title: str = ""
    uploader: str = ""
    licence: str = ""
    duration_s: float | None = None
    size_bytes: float | None = None


@dataclass(frozen=True)
class Material:
    """A source whose files are at hand."""

    source: Source
    kind: Literal["video", "npz", "openpose"]
    footage: InputFile
    sound: InputFile | None
    whole_song: InputFile | None = None


@dataclass(frozen=True)
class Setback:
    """A source that is not accepted."""

    source: Source
    status: Literal["rejected", "failed"]
    reason: str
    seconds: float = 0.0

    @classmethod
    def of(
        cls, source: Source, error: UnusableSource | UnreachableSource, seconds: float = 0
    ) -> Self:
        status: Literal["rejected", "failed"]
        status = "rejected" if isinstance(error, UnusableSource) else "failed"
        return cls(source, status, str(error), seconds)


def address_of(entry: Source | Setback) -> str:
    return (entry.source if isinstance(entry, Setback) else entry).address
