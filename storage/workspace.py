"""The folder or fsspec URL that holds all that syncdance makes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

import fsspec

from syncdance.storage.atomic import atomic_path
from syncdance.storage.keys import content_digest, digest

_DEFAULT_HOME = "~/.syncdance"


@dataclass(frozen=True)
class Workspace:
    """Files by their place under one root. Each appears whole or not at all."""

    url: str

    @classmethod
    def current(cls) -> Self:
        home = os.environ.get("SYNCDANCE_HOME") or _DEFAULT_HOME
        return cls(home if "://" in home else str(Path(home).expanduser().absolute()))

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def machine_folder(self, name: str) -> Path:
        """A folder for what must lie on this machine, such as Prefect's database."""
        return Path(self.url if self.is_local else _DEFAULT_HOME).expanduser() / name

    def locate(self, place: str) -> str:
        """The path or URL of `place`, as pandas and fsspec take it."""
        return f"{self.url.rstrip('/')}/{place}"

    def exists(self, place: str) -> bool:
        return self._filesystem.exists(self.locate(place))

    def names_in(self, folder: str) -> list[str]:
        if not self.exists(folder):
            return []
        entries = self._filesystem.ls(self.locate(folder), detail=False)
        return sorted(PurePosixPath(entry).name for entry in entries)

    def read(self, place: str) -> bytes:
        return self._filesystem.cat_file(self.locate(place))

    def write(self, place: str, content: bytes) -> None:
        if self.is_local:
            with atomic_path(Path(self.locate(place))) as draft:
                draft.write_bytes(content)
        else:
            self._filesystem.pipe_file(self.locate(place), content)

    def remove(self, place: str) -> None:
        """Delete a file, if it is there."""
        with suppress(FileNotFoundError):
            self._filesystem.rm_file(self.locate(place))

    def claim(self, place: str) -> bool:
        """Create an empty file, unless another writer came first."""
        try:
            if self.is_local:
                path = Path(self.locate(place))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(exist_ok=False)
            else:
                self._filesystem.pipe_file(self.locate(place), b"", mode="create")
        except FileExistsError:
            return False
        return True

    def copy_in(self, file: Path, place: str) -> None:
        if self.is_local:
            with atomic_path(Path(self.locate(place))) as draft:
                shutil.copyfile(file, draft)
        else:
            self._filesystem.put_file(str(file), self.locate(place))

    @contextmanager
    def local_file(self, place: str) -> Iterator[Path]:
        """`place` on this machine's disk, for programs that need a path."""
        if self.is_local:
            yield Path(self.locate(place))
            return
        with tempfile.TemporaryDirectory(prefix="syncdance-") as folder:
            copy = Path(folder) / PurePosixPath(place).name
            self._filesystem.get_file(self.locate(place), str(copy))
            yield copy

    def digest_of(self, file: Path) -> str:
        """The digest of a user's file, remembered by its size and times of change."""
        status = file.stat()
        stamp = digest(
            str(file.resolve()),
            status.st_size,
            status.st_mtime_ns,
            status.st_ctime_ns,
            status.st_ino,
        )
        memo = self.machine_folder("digests") / stamp
        if not memo.exists():
            with atomic_path(memo) as draft:
                draft.write_text(content_digest(file))
        return memo.read_text()

    @property
    def _filesystem(self) -> fsspec.AbstractFileSystem:
        return fsspec.filesystem("file") if self.is_local else fsspec.url_to_fs(self.url)[0]
