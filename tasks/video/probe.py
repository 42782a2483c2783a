"""What a media file holds."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from syncdance.errors import UnusableSource
from syncdance.tasks.video.ffmpeg_process import SELF_CONTAINED_FORMATS, file_url

MAX_HOURS = 4


@dataclass(frozen=True)
class Picture:
    """A video stream, with its size as displayed: rotated, and in square pixels."""

    stream: int
    width: int
    height: int


@dataclass(frozen=True)
class Media:
    path: Path
    duration_s: float
    start_s: float
    picture: Picture | None
    audio_stream: int | None
    comment: str


def probe(path: Path) -> Media:
    try:
        with _open(path) as container:
            # A player starts with the track that is marked default.
            audio = sorted(
                container.streams.audio, key=lambda s: Disposition.default not in s.disposition
            )
            media = Media(
                path=path,
                duration_s=(container.duration or 0) / av.time_base,
                start_s=(container.start_time or 0) / av.time_base,
                picture=_picture(container),
                audio_stream=audio[0].index if audio else None,
                comment=container.metadata.get("comment", ""),
            )
    except av.FFmpegError as error:
        raise UnusableSource("it is not a video or audio file, or it is damaged") from error
    if media.duration_s > MAX_HOURS * 3600:
        raise UnusableSource(f"it is longer than {MAX_HOURS} hours; cut it into parts")
    return media


def picture_times(media: Media, picture: Picture) -> np.ndarray:
    """When each stored picture is shown, in seconds from the file's start and in order."""
    stamps = []
    # Decoding is what judges a damaged file; here its readable part will do.
    with _open(media.path) as container, suppress(av.FFmpegError):
        for packet in container.demux(container.streams[picture.stream]):
            if packet.pts is not None and packet.time_base and not packet.is_discard:
                stamps.append(float(packet.pts * packet.time_base))
    return np.sort(stamps) - media.start_s


def _open(path: Path) -> "av.container.InputContainer":
    options = {"format_whitelist": SELF_CONTAINED_FORMATS}
    return av.open(file_url(path), options=options, metadata_errors="replace")


def _picture(container: "av.container.InputContainer") -> Picture | None:
    for stream in container.streams.video:
        if Disposition.attached_pic in stream.disposition:
            continue
        for frame in container.decode(stream):
            width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
            if round(frame.rotation / 90) % 2:
                width, height = height, width
            return Picture(stream.index, width, height)
    return None
