"""The command line. Each module has the commands of one subject, and prints their results."""

import os
import sys
from collections.abc import Callable
from importlib.metadata import version

from cyclopts import App, CycloptsError, Group, Parameter

from syncdance.cli import choruses, dances, datasets, learning, operating, studies, workspace
from syncdance.errors import SyncdanceError
from syncdance.printing import plain

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Dances": [dances.demo, dances.run, dances.generate],
    "Datasets": [datasets.build, datasets.pose],
    "Models": [learning.train, learning.evaluate, learning.experiment],
    "Choruses": [choruses.chorus, choruses.train_chorus],
    "Viewer studies": [studies.study, studies.tally],
    "Operating": [
        operating.serve,
        operating.retrain,
        operating.schedule,
        operating.promote,
        operating.rollback,
    ],
    "The workspace": [workspace.list_, workspace.show, workspace.clean],
}


def main() -> None:
    # Prefect's log, tracebacks and all, goes to its UI. The terminal gets progress and one line.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # Sources and torch already fill the cores, where numpy's idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _app()(sys.argv[1:], exit_on_error=False, print_error=False)
    except CycloptsError as error:
        sys.exit(f"syncdance: {' '.join(str(error).split())} See --help.")
    except (SyncdanceError, OSError) as error:
        sys.exit(f"syncdance: {plain(error)}")


def _app() -> App:
    app = App(
        name="syncdance",
        help="Dance videos in; a dataset, a trained model and new group dances out.",
        version=lambda: version("syncdance"),
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
    )
    for subject, commands in _COMMANDS.items():
        group = Group.create_ordered(subject)
        for place, command in enumerate(commands):
            app.command(command, group=group, sort_key=place)
    return app
