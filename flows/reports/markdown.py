"""Markdown artifacts. Pictures go inside them, since the UI can show no file."""

import base64
import re
from collections.abc import Iterable, Sequence

from prefect.artifacts import create_markdown_artifact

from syncdance.printing import Table, plain


def escaped(text: object) -> str:
    """Anyone's `text`, as text: it can open no tag, link, picture or table cell."""
    return re.sub(
        r"[!#&*:<>@\[\\\]_`|~]|(?<=www)\.", lambda found: f"&#{ord(found[0])};", plain(text)
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def titled_table(given: Table) -> str:
    header = [escaped(name) for name in given["header"]]
    return f"## {escaped(given['title'])}\n\n{table(header, given['rows'])}"


def picture(content: bytes, kind: str, caption: str) -> str:
    return f"![{escaped(caption)}](data:image/{kind};base64,{base64.b64encode(content).decode()})"


def artifact_key(*words: str) -> str:
    """Prefect keeps a history under each key, which may hold only a-z, 0-9 and dashes."""
    spelt = re.sub(r"[^\x00-\x7f]", lambda letter: f"{ord(letter[0]):x}", "-".join(words).lower())
    return re.sub(r"[^a-z0-9]+", "-", spelt)


def publish(key: str, title: str, *sections: str) -> None:
    create_markdown_artifact("\n\n".join([f"# {escaped(title)}", *filter(None, sections)]), key)
