"""What a user chooses about finding and fetching sources."""

import re
from dataclasses import dataclass

from syncdance.errors import SyncdanceError, require


@dataclass(frozen=True)
class SourceSettings:
    """Which sources to take, and how.

    Parameters
    ----------
    limit
        Take at most this many videos from each search, playlist, channel or feed.
        A search takes 20 by default, the others all.
    title
        Take only web videos whose title has this regular expression in it, in any case.
    exclude_title
        Leave out web videos whose title has this regular expression in it.
    max_minutes
        Refuse longer web videos.
    max_megabytes
        Refuse larger downloads.
    pause_s
        Wait from once to twice this long between downloads from one site.
    timeout_s
        Give up on a silent connection after this long.
    cookies
        A cookies.txt file for sites that want you signed in. It is only read.
    max_failed_share
        Fail the build when more than this share of its downloads fail, and at least three.
    source_fps
        The frame rate of OpenPose JSON folders.
    """

    limit: int | None = None
    title: str | None = None
    exclude_title: str | None = None
    max_minutes: float = 20
    max_megabytes: float = 2000
    pause_s: float = 5
    timeout_s: float = 20
    cookies: str | None = None
    max_failed_share: float = 0.5
    source_fps: float = 30

    def __post_init__(self) -> None:
        require(self.limit is None or self.limit > 0, "the limit must be 1 or more")
        require(1 <= self.source_fps <= 1000, "source-fps must be from 1 to 1000")
        require(self.pause_s >= 0, "pause-s must be 0 or more")
        for name in ("max_minutes", "max_megabytes", "timeout_s"):
            require(getattr(self, name) > 0, f"{name.replace('_', '-')} must be above 0")
        for pattern in (self.title, self.exclude_title):
            try:
                re.compile(pattern or "")
            except re.error as error:
                raise SyncdanceError(f"{pattern!r} is not a regular expression: {error}") from error

    def refusal(self, title: str, duration_s: float | None, is_live: bool) -> str | None:
        """Why a web video is not wanted, if it is not."""
        if is_live:
            return "it is a live stream"
        if (duration_s or 0) > 60 * self.max_minutes:
            return f"it is longer than the limit of {self.max_minutes:g} minutes"
        if self.title and not re.search(self.title, title, re.IGNORECASE):
            return "its title does not match the filter"
        if self.exclude_title and re.search(self.exclude_title, title, re.IGNORECASE):
            return "its title is excluded by the filter"
        return None
