"""Downloaded videos, and what each playlist has ever held."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from syncdance.storage.artifacts import InputFile
from syncdance.storage.format import FORMAT
from syncdance.storage.keys import content_digest, digest
from syncdance.storage.records import read_record
from syncdance.storage.workspace import Workspace


@dataclass(frozen=True)
class Downloads:
    """Files are named by digests alone, since titles and ids are strangers' text."""

    workspace: Workspace

    def find(
        self, address: str, even_if_gone: bool = False
    ) -> tuple[InputFile, dict[str, Any]] | None:
        """The video from `address`, and the facts that were stored with it."""
        record = self._read("addresses", address, "content", "facts")
        if record is None:
            return None
        place = self._video(record["content"])
        if not (
            even_if_gone
            or self.workspace.is_sound(place, lambda file: content_digest(file) == file.name)
        ):
            return None
        return InputFile(place, record["content"], self.workspace), record["facts"]

    def add(self, address: str, file: Path, facts: dict[str, Any]) -> InputFile:
        content = content_digest(file)
        self.workspace.copy_in(file, self._video(content))
        self._write("addresses", address, {"content": content, "facts": facts})
        return InputFile(self._video(content), content, self.workspace)

    def entries_of(self, playlist: str) -> list[str]:
        record = self._read("playlists", playlist, "entries")
        return record["entries"] if record else []

    def remember_entries(self, playlist: str, entries: list[str]) -> None:
        self._write("playlists", playlist, {"entries": entries})

    def _video(self, content: str) -> str:
        return f"downloads/videos/{content}"

    def _read(self, folder: str, address: str, *fields: str) -> dict[str, Any] | None:
        return read_record(self.workspace, f"downloads/{folder}/{digest(address)}.json", *fields)

    def _write(self, folder: str, address: str, record: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "address": address, **record}, indent=2)
        self.workspace.write(f"downloads/{folder}/{digest(address)}.json", text.encode())
