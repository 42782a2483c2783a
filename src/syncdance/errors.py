"""The failures that we expect. Any other exception is a bug and keeps its traceback."""

from collections.abc import Sequence


class SyncdanceError(Exception):
    """Something that the user can mend. The message names the cause and the remedy."""


class UnusableSource(SyncdanceError):
    """A source whose content is of no use. Trying again cannot help."""


class UnreachableSource(SyncdanceError):
    """A source that could not be had this time. The next build tries again."""


class NothingUsable(SyncdanceError):
    """A build that accepted no source. It makes no version, and `sources` says why."""

    def __init__(self, message: str, sources: Sequence[object] = ()) -> None:
        super().__init__(message)
        self.sources = sources


def require(condition: object, message: str) -> None:
    if not condition:
        raise SyncdanceError(message)
