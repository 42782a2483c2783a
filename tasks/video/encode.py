"""Writing frames and sound to files that any player opens."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import ffmpeg
import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.video.decode import sound_of
from syncdance.tasks.video.ffmpeg_process import file_url, open_input, piped, scratch_file
from syncdance.tasks.video.probe import Media, open_container

Chapter = tuple[float, float, str]  # start and stop in seconds, and name

_AAC_KBITS_A_CHANNEL = 160
_SLACK_S = 0.002  # containers round timestamps to a millisecond
_GIF_LOOP_BLOCK = b"NETSCAPE2.0\x03\x01\x00\x00\x00"


def write_video(
    frames: Iterable[np.ndarray],
    out: Path,
    sound: Media | None = None,
    n_frames: int | None = None,
    comment: str = "",
    *,
    fps: float = FPS,
    tags: Mapping[str, str] = {},
    chapters: Sequence[Chapter] = (),
    drawn: bool = False,
) -> None:
    """An MP4 of BGR `frames` [height, width, 3]. With `n_frames`, the sound ends where they do.

    `drawn` pictures are flat enough for x264's quickest preset, which takes half the time.
    """
    frames, video = _raw_input(frames, "yuv420p", fps)
    with (
        _soundtrack(sound, n_frames / fps if n_frames else None) as (audio, audio_options),
        scratch_file("metadata.txt") as listing,
    ):
        # In a file, since a long song's beats would not fit on a command line.
        listing.write_text(_ffmetadata({**tags, "comment": comment}, chapters), "utf-8", "replace")
        # It has no streams, but ffmpeg-python names only inputs that are mapped, in this order.
        metadata = ffmpeg.input(file_url(listing), format="ffmetadata")["d?"]
        output = ffmpeg.output(
            metadata,
            video,
            *audio,
            file_url(out),
            format="mp4",
            vcodec="libx264",
            preset="ultrafast" if drawn else "superfast",
            **({"qp": 18} if drawn else {"crf": 21}),  # a fixed quantiser is quicker
            g=round(2 * fps) if drawn else 250,  # key frames wipe the specks that it leaves
            colorspace="smpte170m",  # the matrix that OpenCV converts with
            movflags="+faststart",
            map_metadata=0,
            map_chapters=0,
            **audio_options,
        )
        with piped(output, writing=True) as pipe:
            for frame in frames:
                # OpenCV converts several times faster than ffmpeg, and halves what the pipe takes.
                pipe.write(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).data)


def write_gif(
    frames: Iterable[np.ndarray], out: Path, sample: Iterable[np.ndarray], fps: float, comment: str
) -> None:
    """A looping GIF of BGR `frames`. Its palette comes from `sample`, so that they can stream."""
    with scratch_file("palette.png") as palette:
        sample, video = _raw_input(sample, "bgr24", fps)
        _feed(sample, video.filter("palettegen").output(file_url(palette), update=1))
        frames, video = _raw_input(frames, "bgr24", fps)
        colours = ffmpeg.input(file_url(palette), format="png_pipe")
        video = ffmpeg.filter([video, colours], "paletteuse", dither="none", diff_mode="rectangle")
        _feed(frames, video.output(file_url(out), format="gif", loop=0))
    # ffmpeg writes no comments. One is an extension of blocks, each led by its length.
    blocks = re.findall(b".{1,255}", comment.encode(), re.DOTALL)
    extension = b"\x21\xfe" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\x00"
    out.write_bytes(out.read_bytes().replace(_GIF_LOOP_BLOCK, _GIF_LOOP_BLOCK + extension, 1))


def as_mp3(sound: Media | None, seconds: float) -> bytes:
    """Exactly `seconds` of `sound` or silence. At a constant rate, so browsers seek it exactly."""
    with ExitStack() as stack:
        if sound is None or sound.audio_stream is None:
            audio, rate = ffmpeg.input("anullsrc=r=8000:cl=mono", format="lavfi"), "8k"
        else:
            audio, rate = stack.enter_context(sound_of(sound, t=seconds)).filter("apad"), "256k"
        # Only in a file can ffmpeg go back and note the encoder's delay, which players then skip.
        path = stack.enter_context(scratch_file("sound.mp3"))
        output = audio.output(
            file_url(path), t=seconds, audio_bitrate=rate, map_metadata=-1, map_chapters=-1
        )
        _feed([], output)
        return path.read_bytes()


@contextmanager
def _soundtrack(
    sound: Media | None, seconds: float | None
) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """No stream or one, and its output options. AAC is copied if it can be, and loses nothing."""
    if sound is None or sound.audio_stream is None:
        yield [], {}
        return
    ending = {"t": seconds} if seconds else {}
    with open_container(sound.path) as container:
        (stream,) = (one for one in container.streams.audio if one.index == sound.audio_stream)
        codec = stream.codec_context
        rate = f"{_AAC_KBITS_A_CHANNEL * max(2, codec.channels)}k"
        # Without a header for the whole stream, any packet may change the channels or the rate.
        uniform_aac = codec.name == "aac" and codec.extradata
        copied = uniform_aac and _runs_from(container.demux(stream), sound.start_s)
    if copied:
        yield [open_input(sound.path)[str(sound.audio_stream)]], {"acodec": "copy", **ending}
        return
    with sound_of(sound, **ending) as audio:
        yield [audio], {"acodec": "aac", "audio_bitrate": rate, "aac_coder": "fast", **ending}


def _runs_from(packets: Iterator[av.Packet], start_s: float) -> bool:
    """Whether sound begins by `start_s` and never jumps, so that every player keeps it in step."""
    earliest_s, due_s = -math.inf, start_s
    try:
        for packet in packets:
            if packet.pts is not None and packet.time_base:
                time_s = float(packet.pts * packet.time_base)
                if not earliest_s <= time_s <= due_s + _SLACK_S:
                    return False
                earliest_s, due_s = time_s, time_s + (packet.duration or 0) * packet.time_base
    except av.FFmpegError:
        return False
    return True


def _raw_input(
    frames: Iterable[np.ndarray], pixels: str, fps: float
) -> tuple[Iterator[np.ndarray], Any]:
    """`frames` again, and an input that takes pictures of their size from the pipe."""
    frames = iter(frames)
    first = next(frames)
    size = f"{first.shape[1]}x{first.shape[0]}"
    video = ffmpeg.input("pipe:", format="rawvideo", pix_fmt=pixels, s=size, framerate=fps)
    return itertools.chain([first], frames), video


def _feed(frames: Iterable[np.ndarray], output: Any) -> None:
    with piped(output, writing=True) as pipe:
        for frame in frames:
            pipe.write(frame.data)


def _ffmetadata(tags: Mapping[str, str], chapters: Sequence[Chapter]) -> str:
    lines = [";FFMETADATA1", *(f"{name}={_escaped(text)}" for name, text in tags.items())]
    for start_s, stop_s, name in chapters:
        times = f"START={round(1000 * start_s)}", f"END={round(1000 * stop_s)}"
        lines += ["[CHAPTER]", "TIMEBASE=1/1000", *times, f"title={_escaped(name)}"]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    text = re.sub(r"([=;#\\])", r"\\\1", re.sub(r"[\x00-\x1f]", " ", text))
    # ffmpeg takes even an escaped backslash at the end of a line to join it to the next.
    return f"{text} " if text.endswith("\\") else text
