"""Which models a study compares, and as what. Only manifests are read, so mistakes show early."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from syncdance.errors import require
from syncdance.storage.models import StoredModel
from syncdance.storage.studies import Condition
from syncdance.storage.workspace import Workspace
from syncdance.tasks.render.destination import check_destination


def check_request(
    workspace: Workspace, models: Sequence[str], out: str, clips: int, seed: int
) -> tuple[list[StoredModel], Path]:
    """The models, each once, and where the page goes."""
    require(models, "name at least one model")
    require(clips >= 1, "a study needs at least 1 clip")
    require(seed >= 0, "the seed must be 0 or more")
    require(Path(out).suffix.lower() == ".html", f"cannot write {out}: end its name in .html")
    stored = list(dict.fromkeys(StoredModel.find(workspace, model) for model in models))
    datasets = {one.manifest["dataset"]: one.entry for one in stored}
    learnt = " and ".join(f"{model} from {dataset}" for dataset, model in datasets.items())
    require(
        len(datasets) == 1,
        f"the models learnt from different data, {learnt}; train them on one dataset version",
    )
    return stored, check_destination(out)


def conditions_of(model: StoredModel) -> list[Condition]:
    without = "" if model.manifest["architecture"].get("multi_step", True) else " w/o MSL"
    return [
        Condition(f"{model.entry} {task}{without}", str(model.entry), task)
        for task in ("GDG", "SDG")
    ]


def attention_twins(models: Sequence[StoredModel]) -> list[tuple[str, str]]:
    """Pairs of a model with chorus attention and one that differs only by doing without."""
    return [
        (str(one.entry), str(other.entry))
        for one, other in permutations(models, 2)
        if one.manifest["kind"] == other.manifest["kind"]
        and (shape := one.manifest["architecture"]).get("chorus_attention")
        and other.manifest["architecture"] == {**shape, "chorus_attention": False}
    ]
