"""Running the command lines that ffmpeg-python builds."""

import functools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import ffmpeg
import imageio_ffmpeg

from syncdance.errors import UnreachableSource
from syncdance.storage.atomic import scratch_in

# Containers that hold their own media. Playlists and concat scripts name other files to read,
# so a stranger's download must never be opened as one.
SELF_CONTAINED_FORMATS = (
    "mov,matroska,avi,flv,mpegts,mpeg,mpegvideo,asf,ogg,gif,wav,w64,aiff,caf,flac,mp3,aac,ac3,eac3"
)
_INTERRUPTED = 255


class FfmpegFailed(RuntimeError):
    """ffmpeg ended with an error. The message is the last line that it printed."""


@functools.cache
def executable() -> str:
    return shutil.which("ffmpeg") or imageio_ffmpeg.get_ffmpeg_exe()


def file_url(path: Path) -> str:
    """A name that ffmpeg takes for a file, even with a leading dash or a colon in it."""
    return f"file:{path.absolute()}"


def open_input(path: Path, **options: Any) -> Any:
    return ffmpeg.input(file_url(path), format_whitelist=SELF_CONTAINED_FORMATS, **options)


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with scratch_in(Path(tempfile.gettempdir())) as folder:
        yield folder / name


@contextmanager
def piped(output: Any, *, writing: bool = False) -> Iterator[IO[bytes]]:
    """Run ffmpeg and yield its standard output or, when `writing`, its standard input."""
    command = output.compile([executable(), "-nostdin", "-loglevel", "error", "-y"])
    ends: dict[str, Any] = {"stdin" if writing else "stdout": subprocess.PIPE}
    inputs = (name for option, name in pairwise(command) if option == "-i")
    ends["pass_fds"] = [int(name[5:]) for name in inputs if re.fullmatch(r"pipe:\d+", name)]
    # A file, since a damaged video prints enough to fill a pipe and stall.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log, **ends)
        pipe = process.stdin or process.stdout
        assert pipe is not None
        try:
            # A broken pipe means that ffmpeg has ended; its log says why.
            with suppress(BrokenPipeError), pipe:
                yield pipe
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        if process.returncode < 0 or process.returncode == _INTERRUPTED:
            raise UnreachableSource("ffmpeg was stopped before it finished")
        if process.returncode:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            raise FfmpegFailed(lines[-1] if lines else f"exit status {process.returncode}")
