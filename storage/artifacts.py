"""What the stages make: files that never change, named after all that went into them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from syncdance.storage import schemas, seals, tables
from syncdance.storage.workspace import Workspace

_SCHEMAS = {
    "frames": schemas.FRAMES,
    "poses": schemas.POSES,
    "tracks": schemas.TRACKS,
    "motion": schemas.MOTION,
    "music": schemas.MUSIC,
    "chorus": schemas.CHORUS,
    "fingerprint": schemas.FINGERPRINT,
    "alignment": schemas.ALIGNMENT,
    "clips": schemas.CLIPS,
    "scores": schemas.SCORES,
}
_OTHER_SUFFIXES = {"audio": ".flac", "review": ".jpg"}
_BLANK_IN = {"audio": seals.blank_in_flac, "review": seals.blank_in_jpeg}


@dataclass(frozen=True)
class Artifact:
    """A reference to a stage's result, whether or not it has been made yet."""

    workspace: Workspace
    kind: str
    key: str

    @classmethod
    def at(cls, workspace: Workspace, place: str) -> Self:
        path = PurePosixPath(place)
        return cls(workspace, path.parent.name, path.stem)

    @property
    def place(self) -> str:
        return f"artifacts/{self.kind}/{self.key}{_OTHER_SUFFIXES.get(self.kind, '.parquet')}"

    def sibling(self, kind: str) -> "Artifact":
        """Another result of the same stage."""
        return Artifact(self.workspace, kind, self.key)

    def exists(self) -> bool:
        """A damaged one does not, and so is made again. Nor do poses without their frames."""
        has_frames = self.kind != "poses" or self.sibling("frames").exists()
        return has_frames and seals.is_stored(self.workspace, self.place)

    def write(self, columns: Mapping[str, Any], **notes: object) -> None:
        with self.writing() as table:
            table.add(columns)
            table.notes.update(notes)

    def writing(self) -> AbstractContextManager[tables.TableWriter]:
        return tables.writing(self.workspace, self.place, _SCHEMAS[self.kind])

    def read(self, names: Sequence[str] | None = None) -> tables.Columns:
        return tables.to_columns(tables.read_table(self.workspace, self.place, names))

    def parts(
        self, names: Sequence[str] | None = None, stops: Iterable[int] | None = None
    ) -> Iterator[tables.Columns]:
        """A table that may be too large to read whole, in parts that end at the rows `stops`."""
        return tables.read_parts(self.workspace, self.place, names, stops)

    def rows(self) -> list[dict[str, Any]]:
        return tables.read_table(self.workspace, self.place).to_pylist()

    def notes(self) -> dict[str, Any]:
        return tables.read_notes(self.workspace, self.place)

    def write_bytes(self, content: bytes | memoryview) -> None:
        with seals.sealing(self.workspace, self.place) as file:
            file.writelines(_BLANK_IN[self.kind](memoryview(content)))

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return seals.open_checked(self.workspace, self.place)

    def read_bytes(self) -> bytes:
        return seals.read_checked(self.workspace, self.place)

    def reject(self, reason: str) -> None:
        """Record that this cannot be made from its inputs, so that nobody tries again."""
        content = reason.encode(errors="backslashreplace")
        seals.write_plain(self.workspace, self._rejection_place, content)

    def rejection(self) -> str | None:
        content = seals.read_plain(self.workspace, self._rejection_place)
        return None if content is None else content.decode()

    @property
    def _rejection_place(self) -> str:
        return f"artifacts/{self.kind}/{self.key}.rejected"


@dataclass(frozen=True)
class InputFile:
    """A user's file or folder, or a download in `workspace`, known by the digest of its content."""

    location: str
    key: str
    workspace: Workspace | None = None

    @contextmanager
    def local(self) -> Iterator[Path]:
        if self.workspace is None:
            yield Path(self.location)
        else:
            with self.workspace.local_file(self.location) as path:
                yield path
