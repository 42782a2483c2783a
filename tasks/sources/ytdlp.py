"""Calling yt-dlp politely, and telling its passing faults from lasting ones."""

import io
import logging
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import yt_dlp
from yt_dlp.networking.exceptions import CertificateVerifyError, HTTPError, TransportError
from yt_dlp.utils import ContentTooShortError, UnsupportedError, YoutubeDLError

from syncdance.errors import SyncdanceError, UnreachableSource, UnusableSource
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.spreadsheet import read_text
from syncdance.tasks.video.ffmpeg_process import SELF_CONTAINED_FORMATS, executable

Result = TypeVar("Result")
Info = dict[str, Any]

BACK_OFF_S = (1.0, 3.0, 9.0)
_MAX_RETRY_AFTER_S = 120
_OWN_MACHINE = ("localhost", "127.0.0.1", "::1")

_quiet = logging.Logger("yt-dlp", logging.CRITICAL)  # its errors reach users as reasons
_turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
_next_visit: dict[str, float] = defaultdict(float)


def visit(
    address: str, settings: SourceSettings, work: Callable[[Any], Result], **options: object
) -> Result:
    """Do `work` with a `YoutubeDL`, trying again after faults that may pass."""
    try:
        host = urlsplit(address).hostname or "search"
    except ValueError as error:
        raise UnusableSource("it is not a valid address") from error
    waits = iter(BACK_OFF_S)
    with _turns[host]:
        while True:
            time.sleep(max(0, _next_visit[host] - time.monotonic()))
            try:
                with yt_dlp.YoutubeDL({**_options(settings), **options}) as downloader:
                    return work(downloader)
            except YoutubeDLError as error:
                wait = next(waits, None)
                if wait is None or not _may_pass(error):
                    raise _explained(error) from error
                time.sleep(max(wait, _retry_after(error)))
            finally:
                pause = 0 if host in _OWN_MACHINE else settings.pause_s * random.uniform(1, 2)
                _next_visit[host] = time.monotonic() + pause


def is_live(info: Info) -> bool:
    return bool(info.get("is_live")) or info.get("live_status") in ("is_live", "is_upcoming")


def facts_of(info: Info) -> dict[str, Any]:
    """What `Source` keeps of yt-dlp's description, as far as it is known."""
    parts = info.get("requested_formats") or [info]
    facts = {
        "title": info.get("title"),
        "uploader": info.get("uploader") or info.get("channel"),
        "licence": info.get("license"),
        "duration_s": info.get("duration"),
        "size_bytes": sum(
            part.get("filesize") or part.get("filesize_approx") or 0 for part in parts
        ),
    }
    # A site's JSON can hold half an emoji, which no UTF-8 file can.
    return {
        name: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for name, value in facts.items()
        if value
    }


def _options(settings: SourceSettings) -> dict[str, object]:
    return {
        "logger": _quiet,
        "color": "never",
        "noprogress": True,
        "cachedir": False,
        "format_sort": ["res:720"],
        "noplaylist": True,  # a video's address that mentions its playlist means the video
        "socket_timeout": settings.timeout_s,
        # yt-dlp retries a broken transfer itself, and `visit` whatever keeps one from starting.
        "retries": len(BACK_OFF_S),
        "fragment_retries": len(BACK_OFF_S),
        "retry_sleep_functions": dict.fromkeys(("http", "fragment"), lambda n: BACK_OFF_S[n]),
        "extractor_retries": 0,
        "skip_unavailable_fragments": False,
        "ffmpeg_location": executable(),
        "fixup": "never",
        # Joining picture and sound opens both downloads, and either may be a script in disguise.
        "postprocessor_args": {"merger+ffmpeg_i": ["-format_whitelist", SELF_CONTAINED_FORMATS]},
        "cookiefile": _cookies(Path(settings.cookies).expanduser()) if settings.cookies else None,
    }


def _cookies(path: Path) -> io.StringIO:
    """A copy in memory, since yt-dlp rewrites the file that it is given."""
    lines = read_text(path).splitlines()
    # Checked here, since yt-dlp prints a line that it cannot read, secret and all.
    cookies = [line for line in lines if line.strip() and not re.match(r"#(?!HttpOnly_)", line)]
    if not all(re.fullmatch(r"([^\t]*\t){4}[\d.]*(\t[^\t]*){2}", line) for line in cookies):
        raise SyncdanceError(f"{path} is not a cookies.txt file in Netscape's format")
    return io.StringIO("\n".join(["# Netscape HTTP Cookie File", *cookies, ""]))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = getattr(error, "cause", None) or error.__cause__ or error.__context__
        error = error if isinstance(error, BaseException) else None


def _may_pass(error: YoutubeDLError) -> bool:
    for cause in _causes(error):
        if isinstance(cause, HTTPError):
            return cause.status in (408, 429) or cause.status >= 500
        if isinstance(cause, TransportError | ContentTooShortError):
            return not isinstance(cause, CertificateVerifyError)
    return False


def _retry_after(error: YoutubeDLError) -> float:
    for cause in _causes(error):
        if isinstance(cause, HTTPError):
            asked = cause.response.headers.get("Retry-After", "")
            return min(int(asked), _MAX_RETRY_AFTER_S) if asked.isdecimal() else 0
    return 0


def _explained(error: YoutubeDLError) -> UnusableSource | UnreachableSource:
    for cause in _causes(error):
        if isinstance(cause, UnsupportedError):
            return UnusableSource("yt-dlp finds no video at this address")
        if isinstance(cause, HTTPError):
            return UnreachableSource(f"the site answered {cause.status} {cause.reason}")
    message = " ".join(str(error).removeprefix("ERROR:").split())
    return UnreachableSource(re.split(r"; please report| \(caused by", message)[0])
