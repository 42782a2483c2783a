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
_SAME_SHAPE = 1.05
_MAX_OVERRUN_S = 0.5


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
    stream = _from_start(media, picture.stream, "setpts", reinit_filter=0)
    stream = stream.filter("fps", fps=FPS, start_time=0)
    if only:
        stream = stream.filter("select", "+".join(f"eq(n,{number})" for number in only))
        stream = stream.filter("setpts", f"N/{FPS}/TB")
    # A picture that takes another shape midway gets bars, since stretching would bend its dancers.
    shape = picture.width / picture.height
    fitted_width = f"if(lt(dar,{shape / _SAME_SHAPE}),{width / shape}*dar,{width})"
    fitted_height = f"if(gt(dar,{shape * _SAME_SHAPE}),{height * shape}/dar,{height})"
    stream = stream.filter("scale", fitted_width, fitted_height, flags="area", eval="frame")
    stream = stream.filter("pad", width, height, "(ow-iw)/2", "(oh-ih)/2", eval="frame")
    output = stream.output("pipe:", format="rawvideo", pix_fmt="bgr24")
    n_bytes = height * width * 3
    with _decoding(output, "video") as pipe:
        while len(frame := pipe.read(n_bytes)) == n_bytes:
            yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def read_samples(media: Media) -> np.ndarray:
    """Mono audio [samples] at the clock's rate."""
    samples = _samples_of(sound_of(media))
    if len(samples) <= (media.duration_s + _MAX_OVERRUN_S) * SAMPLE_RATE:
        return samples
    # Where the channels or the rate change, as on television, ffmpeg pads from the start anew.
    lead_in = max(0, round((media.audio_start_s - media.start_s) * SAMPLE_RATE))
    return np.pad(_samples_of(sound_of(media, padded=False)), (lead_in, 0))


def _samples_of(sound: Any) -> np.ndarray:
    output = sound.output("pipe:", format="f32le", ac=1, ar=SAMPLE_RATE)
    with _decoding(output, "audio") as pipe:
        return np.frombuffer(pipe.read(), np.float32)


def sound_of(media: Media, padded: bool = True) -> Any:
    """The audio as an ffmpeg-python stream, with silence in gaps and, if `padded`, before it."""
    if media.audio_stream is None:
        raise UnusableSource("it has no audio stream")
    options = {"async": 1, "min_hard_comp": 0.5 / FPS} | ({"first_pts": 0} if padded else {})
    return _from_start(media, media.audio_stream, "asetpts").filter("aresample", **options)


def _from_start(media: Media, stream: int, timestamp_filter: str, **options: int) -> Any:
    # Left alone, ffmpeg can take the start of the one stream that it reads for the file's start,
    # which would lose an offset between picture and sound.
    source = open_input(media.path, copyts=None, **options)[str(stream)]
    return source.filter(timestamp_filter, f"PTS-({media.start_s})/TB")


@contextmanager
def _decoding(output: Any, kind: str) -> Iterator[IO[bytes]]:
    try:
        with piped(output) as pipe:
            yield pipe
    except FfmpegFailed as error:
        # The file opened when it was probed, so the fault may be this ffmpeg's, and may pass.
        raise UnreachableSource(f"ffmpeg cannot decode its {kind} ({error})") from error
