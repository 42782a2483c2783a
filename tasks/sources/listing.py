"""The videos behind an address: a single one, or a search, playlist, channel, feed or page."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from yt_dlp.utils import unsmuggle_url

from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.storage.downloads import Downloads
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Setback, Source
from syncdance.tasks.sources.ytdlp import Info, facts_of, is_live, visit

_SEARCH, _SEARCH_RESULTS = "search:", 20
_MAX_DEPTH = 3  # a channel holds tabs, which hold playlists


def query_for(address: str, limit: int | None) -> str:
    """`address` as yt-dlp takes it."""
    if address.lower().startswith(_SEARCH):
        return f"ytsearch{limit or _SEARCH_RESULTS}:{address[len(_SEARCH) :].strip()}"
    return address


def list_videos(
    workspace: Workspace, source: Source, settings: SourceSettings
) -> list[Source | Setback]:
    """What `source` holds now, and what was downloaded from it before and has gone since."""
    downloads = Downloads(workspace)
    if downloads.find(source.address):
        return [source]

    def listing(downloader: Any) -> list[tuple[str, Info]]:
        info = downloader.extract_info(query_for(source.address, settings.limit), download=False)
        if "entries" not in info:
            return [(source.address, info)]
        return list(itertools.islice(_entries(downloader, info, _MAX_DEPTH), settings.limit))

    found: list[Source | Setback] = []
    listed: dict[str, Info] = {}
    try:
        options = {"extract_flat": "in_playlist", "playlistend": settings.limit}
        listed = dict(visit(source.address, settings, listing, **options))
    except (UnusableSource, UnreachableSource) as error:
        found.append(Setback.of(source, error))

    earlier = [
        address for address in downloads.entries_of(source.address) if downloads.find(address)
    ]
    addresses = list(dict.fromkeys([*listed, *earlier]))
    if addresses and addresses != [source.address]:
        downloads.remember_entries(source.address, addresses)
    for address in addresses:
        info = listed.get(address, {})
        video = replace(source, address=address, **facts_of(info))
        # A listing may leave titles out; those videos are judged when they are fetched.
        known = video.title or is_live(info)
        refusal = known and settings.refusal(video.title, video.duration_s, is_live(info))
        found.append(Setback(video, "rejected", refusal) if refusal else video)
    return found


def _entries(downloader: Any, playlist: Info, depth: int) -> Iterator[tuple[str, Info]]:
    for entry in filter(None, playlist["entries"]):
        extractor = entry.get("ie_key") and downloader.get_info_extractor(entry["ie_key"])
        if depth and extractor and extractor.ie_key().endswith(("Tab", "Playlist", "Collection")):
            entry = downloader.extract_info(entry["url"], download=False)
        if "entries" in entry:
            yield from _entries(downloader, entry, depth - 1) if depth else ()
        elif address := _address(entry, playlist):
            yield unsmuggle_url(address)[0], entry


def _address(entry: Info, playlist: Info) -> str | None:
    page = entry.get("webpage_url")
    if page and page != playlist.get("webpage_url"):
        return page
    return entry.get("url") or entry.get("manifest_url")
