"""Users' text and CSV files, as editors and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from syncdance.errors import SyncdanceError, require

_DELIMITERS = ",;\t|"


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SyncdanceError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise SyncdanceError(f"cannot read {path}: {error.strerror}") from error
    require("\0" not in text, f"{path} is not UTF-8 text; save it as UTF-8")
    return text


def read_rows(path: Path, required: Sequence[str]) -> list[tuple[str, dict[str, str]]] | None:
    """Each row under the header that has the `required` columns, with its place for messages.

    None if there is no such header. Rows above it, empty rows and comments are passed over.
    """
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        rows = []
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
                place = f"{path}, line {reader.line_num}"
                if set(required) <= set(names):
                    header = names
                    twice = {name for name in names if name and names.count(name) > 1}
                    require(not twice, f"{place}: the column {', '.join(twice)} is there twice")
                elif header and any(cells) and not cells[0].startswith(("# ", "```")):
                    require(
                        not any(cells[len(header) :]),
                        f"{place} has more cells than the header; "
                        f"quote cells with {delimiter!r} in them",
                    )
                    rows.append((place, dict(zip(header, cells, strict=False))))
        except csv.Error as error:
            raise SyncdanceError(f"{path}, line {reader.line_num}: {error}") from error
        if header:
            # Only an open quote takes the empty last line into a cell.
            require(not cells, f"{path} has a quote that is never closed; close it or take it out")
            return rows
    return None


def parse_time(text: str, place: str) -> float:
    """Seconds from `83.5`, `83,5`, `1:23.5` or `0:01:23.5`."""
    require(
        re.fullmatch(r"(\d+:){0,2}\d+([.,]\d+)?([eE][-+]\d\d?)?", text),
        f"{place}: {text!r} is not a time; write seconds (83.5) or minutes and seconds (1:23.5)",
    )
    require(
        not re.fullmatch(r"[1-9],\d{3}", text),
        f"{place}: {text!r} could be {text.replace(',', '.')} or {text.replace(',', '')} seconds; "
        "write one of those",
    )
    parts = [float(part) for part in text.replace(",", ".").split(":")]
    return sum(part * 60**power for power, part in enumerate(reversed(parts)))
