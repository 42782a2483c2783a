"""Getting hold of one source's files, wherever they are."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.storage.workspace import Workspace
from syncdance.tasks.sources import local
from syncdance.tasks.sources.download import fetch_video
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Setback, Source
from syncdance.tasks.video.probe import probe


def fetch(
    workspace: Workspace, source: Source, settings: SourceSettings, to_plan: bool = False
) -> Material | Setback:
    """Planning needs only digests, so it does not download a video again that `clean` took."""
    try:
        if source.on_web:
            material = fetch_video(workspace, source, settings, to_plan)
        else:
            material = local.locate(workspace, source, settings.source_fps)
        if source.music:
            return replace(material, whole_song=local.input_file(workspace, Path(source.music)))
    except (UnusableSource, UnreachableSource) as error:
        return Setback.of(source, error)
    return material


def length_of(material: Material) -> float | None:
    """In seconds, if the file can be read."""
    if material.source.duration_s:
        return material.source.duration_s
    with suppress(UnusableSource), material.footage.local() as path:
        return probe(path).duration_s
    return None
