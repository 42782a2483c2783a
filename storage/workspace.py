"""The folder or fsspec URL that holds all that syncdance makes."""

import functools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any, Self, TypeVar

import fsspec

from syncdance.errors import SyncdanceError
from syncdance.storage import s3
from syncdance.storage.atomic import atomic_path, scratch_in
from syncdance.storage.keys import digest
from syncdance.storage.locks import locked

Item = TypeVar("Item")
Result = TypeVar("Result")

_DEFAULT_HOME = "~/.syncdance"
_REQUESTS_AT_ONCE = 10  # the size of botocore's connection pool


@dataclass(frozen=True)
class StoredFile:
    place: str
    size: int
    modified: datetime  # in UTC


@dataclass(frozen=True)
class Workspace:
    """Files by their place under one root. Each appears whole or not at all."""

    url: str

    @classmethod
    def current(cls) -> Self:
        home = os.environ.get("SYNCDANCE_HOME", "").removeprefix("file://") or _DEFAULT_HOME
        return cls(home if "://" in home else str(Path(home).expanduser().absolute()))

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def is_on_s3(self) -> bool:
        return self.url.startswith(("s3://", "s3a://"))

    def machine_folder(self, name: str) -> Path:
        """A folder for what must lie on this machine, such as Prefect's database."""
        if self.is_local:
            return Path(self.url).expanduser() / name
        return Path(_DEFAULT_HOME).expanduser() / "remote" / digest(self.locate("")) / name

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

    def files_in(self, folder: str) -> list[StoredFile]:
        """Every file under `folder`, at any depth, unfinished drafts included."""
        root = self._filesystem._strip_protocol(self.url).rstrip("/")
        found = self._filesystem.find(self.locate(folder), detail=True)
        return [
            StoredFile(path.removeprefix(f"{root}/"), facts["size"], _modified(facts))
            for path, facts in sorted(found.items())
            if facts["type"] == "file" and not path.endswith("/")
        ]

    def read(self, place: str) -> bytes:
        return self._filesystem.cat_file(self.locate(place))

    def read_if_there(self, place: str) -> bytes | None:
        try:
            return self.read(place)
        except FileNotFoundError:
            return None

    def write(self, place: str, content: bytes) -> None:
        if self.is_local:
            with self._draft_of(place) as draft:
                draft.write_bytes(content)
        else:
            self._filesystem.pipe_file(self.locate(place), content)

    def turn(self, name: str) -> AbstractContextManager[None]:
        """Runs on this machine, or on one shared folder, take turns at `name`."""
        return locked(self.machine_folder("locks") / digest(name))

    def scratch(self) -> AbstractContextManager[Path]:
        """An empty folder on this machine, which not even a killed run leaves for long."""
        return scratch_in(self.machine_folder("scratch"))

    def update(self, place: str, change: Callable[[bytes | None], bytes]) -> None:
        """Replace a small file by `change` of its content (None if absent), losing no other update.

        `change` is called again if another writer came between. If it raises, nothing is written.
        """
        if self.is_on_s3:
            s3.update(self._conditional, self.locate(place), change)
            return
        with self.turn(place):
            self.write(place, change(self.read_if_there(place)))

    def remove(self, place: str) -> None:
        """Delete a file, if it is there."""
        with suppress(FileNotFoundError):
            self._filesystem.rm_file(self.locate(place))

    def claim(self, place: str) -> bool:
        """Create an empty file on an object store, unless another writer came first."""
        if self.is_on_s3:
            return s3.create(self._conditional, self.locate(place), b"")
        try:
            self._filesystem.pipe_file(self.locate(place), b"", mode="create")
        except FileExistsError:
            return False
        return True

    def copy_in(self, file: Path, place: str) -> None:
        if self.is_local:
            with self._draft_of(place) as draft:
                shutil.copyfile(file, draft)
        else:
            self._filesystem.put_file(str(file), self.locate(place))

    @contextmanager
    def writing(self, place: str) -> Iterator[Path]:
        """A file to write on this machine's disk, which becomes `place` if the block ends well."""
        if self.is_local:
            with self._draft_of(place) as draft:
                yield draft
            return
        with self.scratch() as folder:
            yield folder / "draft"
            self.copy_in(folder / "draft", place)

    @contextmanager
    def local_file(self, place: str) -> Iterator[Path]:
        """`place` on this machine's disk, for programs that need a path."""
        if self.is_local:
            yield Path(self.locate(place))
            return
        with self.scratch() as folder:
            copy = folder / PurePosixPath(place).name
            self._filesystem.get_file(self.locate(place), str(copy))
            yield copy

    def for_each(self, read: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`read` each item from this workspace: many at once, if each waits on a network."""
        if self.is_local:
            return [read(item) for item in items]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return list(pool.map(read, items))

    @contextmanager
    def _draft_of(self, place: str) -> Iterator[Path]:
        target = Path(self.locate(place))
        try:
            with atomic_path(target) as draft:
                yield draft
        except OSError as error:
            # A whole stage runs in the block, and may fail on a file of its own.
            file = Path(error.filename or target)
            if not (file.parent == target.parent or file in target.parents):
                raise
            raise SyncdanceError(
                f"cannot write {target}: {error.strerror or error}; "
                "mend that and run again, which keeps all finished work"
            ) from error

    @property
    def _conditional(self) -> fsspec.AbstractFileSystem:
        s3.check_conditions(self._filesystem, self.locate(".conditional-write"))
        return self._filesystem

    @property
    def _filesystem(self) -> fsspec.AbstractFileSystem:
        return fsspec.filesystem("file") if self.is_local else _connected(self, os.getpid())


@functools.cache
def _connected(workspace: Workspace, _process: int) -> fsspec.AbstractFileSystem:
    """One connection for all threads; a forked child needs its own."""
    try:
        # A remembered listing would hide what other machines have written since.
        filesystem = fsspec.url_to_fs(workspace.url, use_listings_cache=False)[0]
    except (ImportError, ValueError) as error:
        remedy = 'install the extra: pip install ".[s3]"' if workspace.is_on_s3 else error
        raise SyncdanceError(f"cannot open the workspace {workspace.url}; {remedy}") from error
    if workspace.is_on_s3:
        s3.check_access(filesystem, workspace.url)
    return filesystem


def _modified(facts: dict[str, Any]) -> datetime:
    when = facts.get("mtime") or facts.get("LastModified") or facts["created"]
    return datetime.fromtimestamp(when.timestamp() if isinstance(when, datetime) else when, UTC)
