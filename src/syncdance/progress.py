"""News on standard error, and progress bars there if it is a terminal."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from syncdance.printing import plain

Item = TypeVar("Item")

_console = Console(stderr=True)
_bars = Progress(
    console=_console, transient=True, redirect_stdout=False, disable=not _console.is_terminal
)
_changing = threading.Lock()


@contextmanager
def bar(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes how much of `total` is done. Threads may each have a bar."""
    with _changing:
        _bars.start()
        task = _bars.add_task(escape(plain(label)), total=total or None)
    try:
        yield lambda done: _bars.update(task, completed=done)
    finally:
        with _changing:
            _bars.remove_task(task)
            if not _bars.tasks and not _bars.disable:
                _bars.stop()


def track(items: Iterable[Item], label: str, total: float | None) -> Iterator[Item]:
    with bar(label, total) as show:
        for done, item in enumerate(items, 1):
            yield item
            show(done)


def say(news: str) -> None:
    """A line on standard error, above any bars."""
    _console.print(plain(news), markup=False, highlight=False, emoji=False, soft_wrap=True)
