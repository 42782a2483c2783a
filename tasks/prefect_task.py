"""How all our Prefect tasks are declared."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from syncdance import progress

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def task(
    function: Callable[Arguments, Result], name: str | None = None, **options: Any
) -> Task[Arguments, Result]:
    """Storage decides what is done, so Prefect neither caches nor stores a result."""
    name = name or function.__name__.replace("_", "-")
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False, **options)


def unsearched(argument: Result) -> Result:
    """Spare Prefect a search for futures through a large `argument` that holds none."""
    return cast(Result, opaque(argument))


def announce(news: str) -> None:
    """Tell both the run's log in the UI and the terminal."""
    get_run_logger().info("%s", news)
    progress.say(news)
