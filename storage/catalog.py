"""Named, versioned folders: `datasets/NAME/3/` and `models/NAME/1/`.

On a disk a version appears whole, by a rename. On an object store its manifest is written last,
so a folder without one does not count.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from syncdance.errors import SyncdanceError, require
from syncdance.storage.atomic import draft_in
from syncdance.storage.records import Record, now, recall_record, to_json
from syncdance.storage.workspace import Workspace

Kind = Literal["dataset", "model", "detector"]
_MADE_BY = {"dataset": "build", "model": "train", "detector": "train-chorus"}
_MANIFEST = "manifest.json"
_NAME = re.compile(r"\w[\w.-]{0,63}")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def checked_name(name: str) -> str:
    # macOS and Linux spell Korean and accented names differently.
    name = unicodedata.normalize("NFC", name)
    require(
        is_name(name),
        f"{name!r} cannot be a name: use up to 64 letters, digits, dots, dashes and underscores",
    )
    return name


@dataclass(frozen=True)
class Entry:
    """One version of a dataset, a model or a chorus detector."""

    workspace: Workspace
    kind: Kind
    name: str
    version: int

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def folder(self) -> str:
        return f"{self.kind}s/{self.name}/{self.version}"

    def place(self, file: str) -> str:
        return f"{self.folder}/{file}"

    def exists(self) -> bool:
        return self.workspace.exists(self.place(_MANIFEST))

    def manifest(self) -> Record:
        if manifest := recall_record(self.workspace, self.place(_MANIFEST)):
            return manifest
        raise SyncdanceError(
            f"the manifest of the {self.kind} {self} is damaged; "
            f"delete {self.workspace.locate(self.folder)} and {_MADE_BY[self.kind]} it again"
        )


@dataclass(frozen=True)
class Catalog:
    workspace: Workspace
    kind: Kind

    def publish(self, name: str, files: Mapping[str, bytes], manifest: Mapping[str, Any]) -> Entry:
        """Store the next version of `name`. Earlier ones stay as they are."""
        name = checked_name(name)
        files = {**files, _MANIFEST: to_json({"created": now(), **manifest})}
        if self.workspace.is_local:
            return self._move_in(name, files)
        entry = next(one for one in self._free(name) if self.workspace.claim(one.place(".claim")))
        for file, content in files.items():
            self.workspace.write(entry.place(file), content)
        return entry

    def entries(self) -> list[Entry]:
        """Every version of every name."""
        names = self.workspace.names_in(f"{self.kind}s")
        return [entry for name in names if is_name(name) for entry in self.versions(name)]

    def versions(self, name: str) -> list[Entry]:
        """The finished versions of `name`, oldest first."""
        name = checked_name(name)
        entries = (Entry(self.workspace, self.kind, name, number) for number in self._claimed(name))
        return [entry for entry in entries if entry.exists()]

    def lookup(self, reference: str) -> Entry | None:
        """`NAME@VERSION`, or the newest version of `NAME`."""
        name, _, version = reference.partition("@")
        matches = [entry for entry in self.versions(name) if version in ("", str(entry.version))]
        return matches[-1] if matches else None

    def find(self, reference: str) -> Entry:
        if entry := self.lookup(reference):
            return entry
        newest = ", ".join({entry.name: str(entry) for entry in self.entries()}.values())
        command = _MADE_BY[self.kind]
        remedy = f"the workspace has {newest}" if newest else f"make one with `syncdance {command}`"
        raise SyncdanceError(f"there is no {self.kind} named {reference}; {remedy}")

    def _claimed(self, name: str) -> list[int]:
        found = self.workspace.names_in(f"{self.kind}s/{name}")
        return sorted(int(number) for number in found if number.isdecimal())

    def _move_in(self, name: str, files: Mapping[str, bytes]) -> Entry:
        folder = f"{self.kind}s/{name}"
        with draft_in(Path(self.workspace.locate(folder))) as draft:
            for file, content in files.items():
                self.workspace.write(f"{folder}/{draft.name}/{file}", content)
            for entry in self._free(name):
                target = draft.with_name(str(entry.version))
                try:
                    draft.rename(target)
                    break
                except OSError:
                    if not target.exists():  # else a run beside this one took the number
                        raise
        return entry

    def _free(self, name: str) -> Iterator[Entry]:
        numbers = itertools.count(max(self._claimed(name), default=0) + 1)
        return (Entry(self.workspace, self.kind, name, number) for number in numbers)
