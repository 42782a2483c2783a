"""Writing a command's result to standard output."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence

from syncdance.api import Result
from syncdance.printing import Table, figure, plain

MAX_ROWS = 40


def report(result: Result, describe: Callable[[Result], None], as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps(result))
        else:
            describe(result)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(line: str) -> None:
    print(plain(line))


def as_time(seconds: float | None) -> str:
    return "?" if seconds is None else "{}:{:02}".format(*divmod(round(seconds), 60))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size  # Korean letters and emoji are two cells wide

    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines if len(lines) > 1 else ():
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def print_titled(tables: Iterable[Table]) -> None:
    has_gaps = False
    for table in tables:
        rows = [["–" if cell == figure(None) else cell for cell in row] for row in table["rows"]]
        has_gaps |= rows != table["rows"]
        say(table["title"])
        print_table(table["header"], rows)
        print()
    if has_gaps:
        say(f"–: {figure(None)}")
