"""`list` and `show`, and the descriptions of stored things that flows return."""

from pathlib import Path
from typing import Any

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry
from syncdance.storage.champions import Champions, all_titles, find_model, lineage
from syncdance.storage.workspace import Workspace

_INTERNAL = ("key", "training_key", "compared")


def inventory(workspace: Workspace) -> dict[str, Any]:
    champions = {(name, title.holder) for name, title in all_titles(workspace).items()}
    models = Catalog(workspace, "model").entries()
    return {
        "workspace": workspace.url,
        "datasets": [describe(entry) for entry in Catalog(workspace, "dataset").entries()],
        "models": [
            {**describe(entry), "champion": (entry.name, entry.version) in champions}
            for entry in models
        ],
        "detectors": [describe(entry) for entry in Catalog(workspace, "detector").entries()],
    }


def details(workspace: Workspace, name: str) -> dict[str, Any]:
    """A model comes with the dataset version that it was trained on."""
    found: dict[str, Any] = {}
    datasets = Catalog(workspace, "dataset")
    dataset = datasets.lookup(name)
    if Catalog(workspace, "model").lookup(name):
        model = find_model(workspace, name)
        found["model"] = describe_model(model)
        if (trained_on := datasets.find(model.manifest()["dataset"])) != dataset:
            found["trained_on"] = describe_with_sources(trained_on)
    if dataset:
        found["dataset"] = describe_with_sources(dataset)
    if detector := Catalog(workspace, "detector").lookup(name):
        found["detector"] = describe(detector)
    require(
        found, f"there is no dataset or model named {name}; `syncdance list` shows what there is"
    )
    return found


def model_or_folder(workspace: Workspace, reference: str) -> Entry | Path:
    """A model wins over a folder of the same name, which `./NAME` then reaches."""
    folder = Path(reference).expanduser()
    is_model = reference.partition("@")[0] in workspace.names_in("models")
    if not is_model and (folder.is_dir() or "/" in reference):
        require(folder.is_dir(), f"there is no folder {reference}")
        return folder.absolute()
    return find_model(workspace, reference)


def describe_model(model: Entry) -> dict[str, Any]:
    reigns = Champions(model.workspace, model.name).title().reigns
    return {
        **describe(model),
        "in_use": str(find_model(model.workspace, model.name)),
        "fine_tuned_from": [str(parent) for parent in lineage(model)[1:]],
        "champions": {f"{model.name}@{one['version']}": one["reason"] for one in reigns},
    }


def describe(entry: Entry) -> dict[str, Any]:
    facts = {name: value for name, value in entry.manifest().items() if name not in _INTERNAL}
    return {entry.kind: str(entry), "folder": entry.workspace.locate(entry.folder), **facts}


def describe_with_sources(dataset: Entry) -> dict[str, Any]:
    from syncdance.storage.datasets import StoredDataset  # pyarrow is slow to import

    return {**describe(dataset), "sources": StoredDataset(dataset).rows("sources")}
