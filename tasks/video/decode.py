"""Pictures and sound of a media file, placed on the one clock by their timestamps."""

import io
import math
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import ffmpeg
import numpy as np

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnreachableSource, UnusableSource
from syncdance.tasks.video.ffmpeg_process import (
    FfmpegFailed,
    open_input,
    piped,
)
from syncdance.tasks.video.probe import Media, Picture, check_time_runs_on

_MAX_SHORT_SIDE, _MAX_LONG_SIDE = 720, 1280
_SAME_SHAPE = 1.05
_FILL_GAPS = {"async": 1, "min_hard_comp": 0.5 / FPS}
_THREADS = max(1, (os.cpu_count() or 1) // 2)  # more only contend with what reads the frames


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
    # Filters that start anew when the size changes would put all later frames late.
    stream = _from_start(media, picture.stream, "setpts", reinit_filter=0, threads=_THREADS)
    stream = stream.filter("fps", fps=FPS, start_time=0)
    if only:
        stream = stream.filter("select", "+".join(f"eq(n,{number})" for number in only))
        stream = stream.filter("setpts", f"N/{FPS}/TB")
    # A picture that takes another shape midway gets bars, since stretching would bend its dancers.
    shape = picture.width / picture.height
    fitted_width = f"if(lt(dar,{shape / _SAME_SHAPE}),{width / shape}*dar,{width})"
    fitted_height = f"if(gt(dar,{shape * _SAME_SHAPE}),{height * shape}/dar,{height})"
    stream = stream.filter("scale", fitted_width, fitted_height, flags="area", eval="frame")
    stream = stream.filter("format", "yuv420p")  # or it scales in BGR, which is slower
    stream = stream.filter("pad", width, height, "(ow-iw)/2", "(oh-ih)/2", eval="frame")
    output = stream.output("pipe:", format="rawvideo", pix_fmt="bgr24")
    output = output.global_args("-filter_complex_threads", str(_THREADS))
    n_bytes = height * width * 3
    with _decoding("video"), piped(output) as pipe:
        while len(frame := pipe.read(n_bytes)) == n_bytes:
            yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def read_samples(media: Media) -> np.ndarray:
    """Mono audio [samples] at the clock's rate."""
    write_samples(media, raw := io.BytesIO())
    return np.frombuffer(raw.getbuffer(), np.float32)


def write_samples(media: Media, file: IO[bytes]) -> None:
    """The same into `file`, as raw float32."""
    with (
        _decoding("audio"),
        sound_of(media, ac=1, ar=SAMPLE_RATE) as sound,
        piped(sound.output("pipe:", format="f32le")) as pipe,
    ):
        shutil.copyfileobj(pipe, file)


@contextmanager
def sound_of(media: Media, **options: float) -> Iterator[Any]:
    """The audio as an ffmpeg-python stream, with silence before it and in its gaps.

    `options` are ffmpeg's for an output, such as a rate or a length.
    """
    if media.audio_stream is None:
        raise UnusableSource("it has no audio stream")
    sound = _from_start(media, media.audio_stream, "asetpts")
    sound = sound.filter("aresample", **_FILL_GAPS).filter("atrim", start=0)
    # Where the channels or the rate change, as on television, ffmpeg's filters start anew and
    # forget the time. So one pass gives the sound one format, and the next places it.
    first_pass = sound.output("pipe:", format="nut", acodec="pcm_f32le", **options)
    failure = None
    with _decoding("audio"), piped(first_pass) as pipe:
        uniform = ffmpeg.input(f"pipe:{pipe.fileno()}", format="nut", copyts=None)
        placed = uniform.filter("aresample", first_pts=0, **_FILL_GAPS)
        try:
            yield placed.filter("asetpts", "N/SR/TB")
        except FfmpegFailed as error:
            failure = error  # the next pass's own, unless this one fails too
        while pipe.read(io.DEFAULT_BUFFER_SIZE):  # what the next left, so that this one ends well
            pass
    if failure:
        raise failure


def _from_start(media: Media, stream: int, timestamp_filter: str, **options: int) -> Any:
    check_time_runs_on(media, stream)
    # Left alone, ffmpeg can take the start of the one stream that it reads for the file's start,
    # which would lose an offset between picture and sound.
    source = open_input(media.path, copyts=None, **options)[str(stream)]
    return source.filter(timestamp_filter, f"PTS-({media.start_s})/TB")


@contextmanager
def _decoding(kind: str) -> Iterator[None]:
    try:
        yield
    except FfmpegFailed as error:
        # The file opened when it was probed, so the fault may be this ffmpeg's, and may pass.
        raise UnreachableSource(f"ffmpeg cannot decode its {kind} ({error})") from error
