"""`list`, `show` and `clean`."""

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Flag, Json
from syncdance.cli.terminal import print_table, report, say


def list_(*, json: Json = False) -> None:
    """List the workspace's datasets and models."""
    report(api.list_workspace(), _print_inventory, json)


def show(name: str, /, *, json: Json = False) -> None:
    """Describe a dataset or a model.

    Parameters
    ----------
    name
        NAME or NAME@VERSION.
    """
    report(api.show(name), _print_details, json)


def clean(*, videos: Flag = False, delete: Flag = False, json: Json = False) -> None:
    """Show what no dataset or model refers to, and is more than a day old.

    Parameters
    ----------
    videos
        Also downloaded videos whose poses are stored.
    delete
        Delete it.
    """
    report(api.clean(videos=videos, delete=delete), _print_clean, json)


def _print_inventory(result: Result) -> None:
    datasets = [
        [one["dataset"], f"{one['minutes']:.1f}", one["created"]] for one in result["datasets"]
    ]
    models = [
        [one["model"], one["kind"], one["dataset"], one["created"], "champion" * one["champion"]]
        for one in result["models"]
    ]
    detectors = [[one["detector"], one["created"]] for one in result["detectors"]]
    say(
        f"Workspace {result['workspace']}"
        + ("" if datasets or models or detectors else " is empty.")
    )
    print_table(["Dataset", "Minutes", "Created"], datasets)
    print_table(["Model", "Kind", "Dataset", "Created", ""], models)
    print_table(["Chorus detector", "Created"], detectors)


def _print_details(result: Result, indent: str = "") -> None:
    for name, value in result.items():
        if isinstance(value, dict):
            say(f"{indent}{name}:")
            _print_details(value, indent + "  ")
        elif name == "sources":
            rows = [[one["source"], one["status"], one["split"] or one["reason"]] for one in value]
            print_table(["Source", "Status", "Split or reason"], rows)
        else:
            say(f"{indent}{name}: {f'{value:.4g}' if isinstance(value, float) else value}")


def _print_clean(result: Result) -> None:
    rows = [
        [kind, one["files"], f"{one['bytes'] / 1e6:.1f}"] for kind, one in result["unused"].items()
    ]
    print_table(["What", "Files", "MB"], rows)
    if not rows:
        say("Nothing to clean.")
    else:
        say("Deleted." if result["deleted"] else "Nothing is deleted without --delete.")
