"""From what a user names to single sources: folders walked, lists read, playlists listed."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from syncdance.errors import SyncdanceError, require
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources import local
from syncdance.tasks.sources.names import check_address, check_names, is_web_address
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Setback, Source, address_of
from syncdance.tasks.sources.spreadsheet import read_rows, read_text

_LIST_SUFFIXES = {".txt", ".csv", ".tsv", ".list"}
_LABELS = ("song", "genre", "split", "music")
_SPLITS = {
    "": "", "train": "train", "training": "train", "test": "test", "testing": "test",
    "validation": "validation", "valid": "validation", "val": "validation", "dev": "validation",
}  # fmt: skip


def expand(
    workspace: Workspace, given: Sequence[str], settings: SourceSettings
) -> list[Source | Setback]:
    """Each source once, in the order given."""
    check_names(given)
    named = [source for text in given for source in _unlisted(resolve(text, Path()), within=())]
    found: dict[str, Source | Setback] = {}
    for source in named:
        for entry in _entries(workspace, source, settings):
            earlier = found.setdefault(address_of(entry), entry)
            if isinstance(entry, Source) and isinstance(earlier, Source):
                found[entry.address] = _labelled(earlier, entry, strict=True)
    require(found, f"found no videos or keypoints in {', '.join(given)}")
    return list(found.values())


def resolve(text: str, folder: Path) -> Source:
    """The source that `text` names in a file that lies in `folder`."""
    check_address(text)
    if is_web_address(text):
        return Source(text, on_web=True)
    # os.path answers for any text, where pathlib raises on what cannot be a name.
    plain = os.path.expanduser(text.replace("\\", "/"))
    # A list may come from Windows, or from macOS, which spells Korean and accents in parts.
    spellings = [os.path.expanduser(text), plain, normalize("NFC", plain), normalize("NFD", plain)]
    path = next(filter(os.path.exists, (folder / name for name in spellings)), folder / plain)
    # A file's own name stays unresolved: a link's music lies beside the link.
    if os.path.isdir(path):
        return Source(os.path.realpath(path))
    return Source(str(Path(os.path.realpath(path.parent), path.name)))


def _labelled(source: Source, like: Source, strict: bool = False) -> Source:
    """`source` with the labels that only `like` has. If `strict`, they must not disagree."""
    labels = {}
    for name in _LABELS:
        own, other = getattr(source, name), getattr(like, name)
        agree = not (strict and own and other) or own == other
        require(agree, f"{source.address} is listed with the {name} {own}, and with {other}")
        labels[name] = own or other
    return replace(source, **labels)


def _unlisted(source: Source, within: tuple[Path, ...]) -> Iterator[Source]:
    """`source`, or what it lists."""
    path = Path(source.address)
    if source.on_web or path.suffix.lower() not in _LIST_SUFFIXES or os.path.isdir(path):
        yield source
        return
    require(path not in within, f"the list {path} includes itself")
    for listed in _read_list(path):
        yield from _unlisted(_labelled(listed, source), (*within, path))


def _read_list(path: Path) -> Iterator[Source]:
    rows = read_rows(path, required=["source"])
    if rows is None:
        if path.suffix.lower() in (".csv", ".tsv"):
            raise SyncdanceError(f"{path} has no column named source; add a header row")
        lines = [line.strip() for line in read_text(path).splitlines()]
        # As sources, its secrets would be stored in the dataset and shown in reports.
        is_jar = any(re.search(r"\t(TRUE|FALSE)\t", line) for line in lines)
        require(not is_jar, f"{path} holds cookies, not sources; pass it with --cookies")
        rows = [("", {"source": line.strip('"')}) for line in lines if line and line[0] != "#"]
    sides: dict[str, str] = {}
    genres: dict[str, str] = {}
    for place, row in rows:
        require(row.get("source"), f"{place} has no source")
        source = resolve(row["source"], path.parent)
        song, genre, split = (_tidied(row.get(name, "")) for name in ("song", "genre", "split"))
        genre, music = genres.setdefault(genre.casefold(), genre), row.get("music", "")
        require(split.lower() in _SPLITS, f"{place}: {split!r} is not train, validation or test")
        split = _SPLITS[split.lower()]
        for name in filter(None, (source.address, song.casefold()) if split else ()):
            require(
                sides.setdefault(name, split) == split, f"{place} puts {name} in a second split"
            )
        require(not is_web_address(music), f"{place}: music must be a file, not an address")
        music = music and resolve(music, path.parent).address
        yield replace(source, song=song, genre=genre, split=split, music=music)


def _tidied(label: str) -> str:
    """One label, however it was typed."""
    return " ".join(normalize("NFKC", label).split())


def _entries(
    workspace: Workspace, source: Source, settings: SourceSettings
) -> Iterator[Source | Setback]:
    if source.on_web:
        from syncdance.tasks.sources.listing import list_videos  # yt-dlp is slow to import

        yield from list_videos(workspace, source, settings)
    else:
        for path in local.sources_in(Path(source.address)):
            # Tables and reports hold only text that is UTF-8.
            address = os.fsencode(path).decode(errors="backslashreplace")
            found = replace(source, address=address)
            if address == str(path):
                yield found
            else:
                yield Setback(found, "rejected", "its name is not UTF-8; rename it")
