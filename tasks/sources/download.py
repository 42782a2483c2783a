"""Downloading one video into the workspace, once."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.storage.artifacts import InputFile
from syncdance.storage.downloads import Downloads
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Source
from syncdance.tasks.video.probe import probe

Facts = dict[str, Any]


def fetch_video(
    workspace: Workspace, source: Source, settings: SourceSettings, to_plan: bool
) -> Material:
    downloads = Downloads(workspace)
    file, facts = downloads.find(source.address, even_if_gone=to_plan) or _download(
        downloads, source, settings
    )
    video = replace(source, **facts)
    _check(video, settings)
    return Material(video, "video", file, file)


def _check(video: Source, settings: SourceSettings, is_live: bool = False) -> None:
    if refusal := settings.refusal(video.title, video.duration_s, is_live):
        raise UnusableSource(refusal)
    _check_size(video.size_bytes, settings)


def _check_size(n_bytes: float | None, settings: SourceSettings) -> None:
    if (n_bytes or 0) > settings.max_megabytes * 1e6:
        raise UnusableSource(f"it is larger than the limit of {settings.max_megabytes:g} MB")


def _download(
    downloads: Downloads, source: Source, settings: SourceSettings
) -> tuple[InputFile, Facts]:
    from syncdance.tasks.sources import ytdlp  # slow to import

    def transfer(downloader: Any) -> tuple[Path, Facts]:
        info = downloader.extract_info(source.address, download=False)
        if "entries" in info:
            raise UnusableSource("it is a list of videos within a list; name it as a source itself")
        # A feed knows a file's title, where the file itself has only its name.
        facts: Facts = ytdlp.facts_of(info) | ({"title": source.title} if source.title else {})
        _check(replace(source, **facts), settings, ytdlp.is_live(info))
        done = downloader.process_ie_result(info, download=True)
        return Path(done["requested_downloads"][0]["filepath"]), facts

    def watch(status: dict[str, Any]) -> None:
        _check_size(status.get("total_bytes") or status.get("downloaded_bytes"), settings)

    with downloads.workspace.scratch() as folder:
        file, facts = ytdlp.visit(
            source.address, settings, transfer,
            paths={"home": str(folder)}, outtmpl="video.%(ext)s", progress_hooks=[watch],
            extract_flat="in_playlist", continuedl=False,
        )  # fmt: skip
        try:
            duration_s = probe(file).duration_s
        except UnusableSource as error:
            # Stored, a transfer that broke without notice would be rejected for good.
            raise UnreachableSource("what the site sent is not a whole video") from error
        known = {name: getattr(source, name) for name in ("uploader", "licence")}
        facts = known | facts | {"duration_s": duration_s, "size_bytes": file.stat().st_size}
        return downloads.add(source.address, file, facts), facts
