"""What a media file holds."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from syncdance.errors import UnusableSource
from syncdance.tasks.video.ffmpeg_process import SELF_CONTAINED_FORMATS, file_url

MAX_HOURS, MAX_SIDE = 4, 8192
_MAX_STEP_BACK_S = 0.5  # the pieces of a broadcast can overlap a little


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
        with open_container(path) as container:
            # A player starts with the track that is marked default.
            audio = sorted(
                container.streams.audio, key=lambda s: Disposition.default not in s.disposition
            )
            start_s = (container.start_time or 0) / av.time_base
            media = Media(
                path=path,
                duration_s=(container.duration or 0) / av.time_base or _length_s(path, start_s),
                start_s=start_s,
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
    stamps = [shown_s for shown_s, _ in _packet_times(media.path, picture.stream)]
    return np.sort(stamps) - media.start_s


def check_time_runs_on(media: Media, stream: int) -> None:
    """Frames are placed by their timestamps, so what follows a restart would be dropped."""
    latest_s = -math.inf
    for _, decoded_s in _packet_times(media.path, stream):
        if decoded_s is None:
            continue
        if decoded_s < latest_s - _MAX_STEP_BACK_S:
            raise UnusableSource(
                f"its timestamps start again after {latest_s - media.start_s:.0f} s, as in joined "
                "files; give the parts, or mend a .ts or .vob with `ffmpeg -i FILE whole.mp4`"
            )
        latest_s = max(latest_s, decoded_s)


def _length_s(path: Path, start_s: float) -> float:
    """Of a file that states none, as browsers record them. Reading stops past the limit."""
    length_s = 0.0
    for shown_s, _ in _packet_times(path):
        length_s = max(length_s, shown_s - start_s)
        if length_s > MAX_HOURS * 3600:
            break
    return length_s


def _packet_times(path: Path, *streams: int) -> Iterator[tuple[float, float | None]]:
    """When each packet of these streams, or of all, is shown, and when it is decoded."""
    # Decoding is what judges a damaged file; here its readable part will do.
    with open_container(path) as container, suppress(av.FFmpegError):
        for packet in container.demux(*streams):
            if packet.pts is not None and packet.time_base and not packet.is_discard:
                decoded_s = None if packet.dts is None else float(packet.dts * packet.time_base)
                yield float(packet.pts * packet.time_base), decoded_s


def open_container(path: Path) -> "av.container.InputContainer":
    options = {"format_whitelist": SELF_CONTAINED_FORMATS}
    return av.open(file_url(path), options=options, metadata_errors="replace")


def _picture(container: "av.container.InputContainer") -> Picture | None:
    for stream in container.streams.video:
        if Disposition.attached_pic in stream.disposition:
            continue
        if max(stream.width, stream.height) > MAX_SIDE:
            raise UnusableSource(f"its picture has over {MAX_SIDE:,} pixels a side; scale it down")
        for frame in container.decode(stream):
            width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
            if round(frame.rotation / 90) % 2:
                width, height = height, width
            return Picture(stream.index, width, height)
    return None
