"""What the words that a user types name."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from syncdance.errors import require


def is_web_address(text: str) -> bool:
    return bool(re.match(r"https?://|search:", text, re.IGNORECASE))


def check_address(address: str) -> None:
    # Addresses are stored in datasets and shown in reports.
    require(
        not re.match(r"\w+://[^/?#]*@", address, re.IGNORECASE),
        "an address holds a user name or password; take it out, and sign in with --cookies",
    )
    require(
        address.lower().strip() != "search:", "a search needs words, as in 'search:K-pop dance'"
    )


def check_names(sources: Sequence[str]) -> None:
    require(sources, "name at least one source")
    for source in sources:
        require(source.strip(), "a source is empty; name a file, a folder or an address")
        check_address(source)
        if not is_web_address(source):
            require(Path(source).expanduser().exists(), f"there is no file or folder {source}")


def existing_file(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser().absolute()
    require(path.is_file(), f"there is no file {name}")
    return path
