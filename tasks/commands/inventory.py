"""`list` and `show`."""

from typing import Any

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry
from syncdance.storage.workspace import Workspace

_INTERNAL = ("key", "compared", "format")


def inventory(workspace: Workspace) -> dict[str, Any]:
    return {
        "workspace": workspace.url,
        "datasets": [describe(entry) for entry in Catalog(workspace, "dataset").entries()],
        "models": [describe(entry) for entry in Catalog(workspace, "model").entries()],
    }


def details(workspace: Workspace, name: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if model := Catalog(workspace, "model").lookup(name):
        found["model"] = describe(model)
    if dataset := Catalog(workspace, "dataset").lookup(name):
        found["dataset"] = describe_with_sources(dataset)
    require(
        found, f"there is no dataset or model named {name}; `syncdance list` shows what there is"
    )
    return found


def describe(entry: Entry) -> dict[str, Any]:
    facts = {name: value for name, value in entry.manifest().items() if name not in _INTERNAL}
    return {entry.kind: str(entry), "folder": entry.workspace.locate(entry.folder), **facts}


def describe_with_sources(dataset: Entry) -> dict[str, Any]:
    from syncdance.storage.datasets import StoredDataset  # pyarrow is slow to import

    return {**describe(dataset), "sources": StoredDataset(dataset).rows("sources")}
