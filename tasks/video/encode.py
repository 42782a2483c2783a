"""Writing frames and sound to an MP4 that any player opens."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import cv2
import ffmpeg
import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.video.decode import sound_of
from syncdance.tasks.video.ffmpeg_process import file_url, piped
from syncdance.tasks.video.probe import Media


def write_video(
    frames: Iterable[np.ndarray],
    out: Path,
    sound: Media | None = None,
    n_frames: int | None = None,
    comment: str = "",
) -> None:
    """Encode BGR `frames` [height, width, 3]. With `n_frames`, the sound ends where they do."""
    frames = iter(frames)
    first = next(frames)
    height, width = first.shape[:2]
    streams = [
        ffmpeg.input("pipe:", format="rawvideo", pix_fmt="yuv420p", s=f"{width}x{height}", r=FPS)
    ]
    if sound is not None and sound.audio_stream is not None:
        audio = sound_of(sound).filter("asetpts", "N/SR/TB")
        streams.append(audio.filter("atrim", end=n_frames / FPS) if n_frames else audio)
    output = ffmpeg.output(
        *streams,
        file_url(out),
        format="mp4",
        vcodec="libx264",
        preset="superfast",
        crf=21,
        colorspace="smpte170m",  # the matrix that OpenCV converts with
        acodec="aac",
        audio_bitrate="192k",
        aac_coder="fast",
        movflags="+faststart",
        map_metadata=-1,
        map_chapters=-1,
        metadata=f"comment={comment}",
    )
    with piped(output, writing=True) as pipe:
        for frame in itertools.chain([first], frames):
            # OpenCV converts several times faster than ffmpeg, and halves what the pipe carries.
            pipe.write(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).data)
