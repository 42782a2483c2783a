"""Downloaded videos, and what each playlist has ever held."""

from dataclasses import dataclass
from pathlib import Path

from syncdance.storage.artifacts import InputFile
from syncdance.storage.keys import content_digest, digest
from syncdance.storage.memos import is_sound
from syncdance.storage.records import Record, recall_record, to_json
from syncdance.storage.workspace import Workspace


@dataclass(frozen=True)
class Downloads:
    """Files are named by digests alone, since titles and ids are strangers' text."""

    workspace: Workspace

    def find(self, address: str, even_if_gone: bool = False) -> tuple[InputFile, Record] | None:
        """The video from `address`, and the facts that were stored with it."""
        if not (record := self._read("addresses", address)):
            return None
        video = self._video(record["content"])
        if even_if_gone or is_sound(self.workspace, video.location, _is_as_named):
            return video, record["facts"]
        return None

    def add(self, address: str, file: Path, facts: Record) -> InputFile:
        video = self._video(content_digest(file))
        self.workspace.copy_in(file, video.location)
        self._write("addresses", address, {"content": video.key, "facts": facts})
        return video

    def entries_of(self, playlist: str) -> list[str]:
        record = self._read("playlists", playlist)
        return record["entries"] if record else []

    def remember_entries(self, playlist: str, entries: list[str]) -> None:
        self._write("playlists", playlist, {"entries": entries})

    def _video(self, content: str) -> InputFile:
        return InputFile(f"downloads/videos/{content}", content, self.workspace)

    def _read(self, folder: str, address: str) -> Record | None:
        return recall_record(self.workspace, _place(folder, address))

    def _write(self, folder: str, address: str, record: Record) -> None:
        self.workspace.write(_place(folder, address), to_json({"address": address, **record}))


def _place(folder: str, address: str) -> str:
    return f"downloads/{folder}/{digest(address)}.json"


def _is_as_named(video: Path) -> bool:
    return content_digest(video) == video.name
