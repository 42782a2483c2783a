"""Pictures and sound of a media file, placed on the one clock by their timestamps."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.tasks.video.ffmpeg_process import FfmpegFailed, open_input, piped
from syncdance.tasks.video.probe import Media, Picture

_MAX_SHORT_SIDE, _MAX_LONG_SIDE = 720, 1280


def picture_of(media: Media) -> Picture:
    if media.picture is None:
        raise UnusableSource("it has no video stream")
    return media.picture


def capped_size(width: int, height: int, max_area: float = math.inf) -> tuple[int, int]:
    """The size within 720p, upright or landscape, in the even numbers that encoders need."""
    scale = min(1, _MAX_SHORT_SIDE / min(width, height), _MAX_LONG_SIDE / max(width, height))
    scale = min(scale, math.sqrt(max_area / (width * height)))
    return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))


def read_frames(
    media: Media, only: Sequence[int] = (), max_area: float = math.inf
) -> Iterator[np.ndarray]:
    """Stream BGR frames [height, width, 3]: all, or `only` those with these rising numbers.

    A slower video, or a gap in one, repeats frames.
    """
    picture = picture_of(media)
    width, height = capped_size(picture.width, picture.height, max_area)
    stream = _from_start(media, picture.stream, "setpts").filter("fps", fps=FPS, start_time=0)
    if only:
        stream = stream.filter("select", "+".join(f"eq(n,{number})" for number in only))
        stream = stream.filter("setpts", f"N/{FPS}/TB")
    stream = stream.filter("scale", width, height, flags="area")
    output = stream.output("pipe:", format="rawvideo", pix_fmt="bgr24")
    n_bytes = height * width * 3
    with _decoding(output, "video") as pipe:
        while len(frame := pipe.read(n_bytes)) == n_bytes:
            yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def read_samples(media: Media) -> np.ndarray:
    """Mono audio [samples] at the clock's rate."""
    output = sound_of(media).output("pipe:", format="f32le", ac=1, ar=SAMPLE_RATE)
    with _decoding(output, "audio") as pipe:
        return np.frombuffer(pipe.read(), np.float32)


def sound_of(media: Media) -> Any:
    """The audio as an ffmpeg-python stream, with silence for a late start and for gaps."""
    if media.audio_stream is None:
        raise UnusableSource("it has no audio stream")
    return _from_start(media, media.audio_stream, "asetpts").filter(
        "aresample", first_pts=0, min_hard_comp=0.5 / FPS, **{"async": 1}
    )


def _from_start(media: Media, stream: int, timestamp_filter: str) -> Any:
    # Left alone, ffmpeg can take the start of the one stream that it reads for the file's start,
    # which would lose an offset between picture and sound.
    source = open_input(media.path, copyts=None)[str(stream)]
    return source.filter(timestamp_filter, f"PTS-({media.start_s})/TB")


@contextmanager
def _decoding(output: Any, kind: str) -> Iterator[IO[bytes]]:
    try:
        with piped(output) as pipe:
            yield pipe
    except FfmpegFailed as error:
        # The file opened when it was probed, so the fault may be this ffmpeg's, and may pass.
        raise UnreachableSource(f"ffmpeg cannot decode its {kind} ({error})") from error
