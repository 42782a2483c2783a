"""A chorus detector: one folder of weights, settings and its scores on held-out artists."""

from collections.abc import Mapping
from typing import Any, Self

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, checked_name
from syncdance.storage.records import Record, read_record, to_json
from syncdance.storage.weights import StoredWeights
from syncdance.storage.workspace import Workspace

BUILT_IN, DEFAULT_DETECTOR = ("repetition", "sa-conv"), "sa-conv"
_VALIDATION = "validation.json"


def checked_detector_name(name: str) -> str:
    require(name not in BUILT_IN, f"{name} is a built-in detector; choose another name")
    return checked_name(name)


def pinned(workspace: Workspace, reference: str | None) -> str:
    """A built-in detector's name or NAME@VERSION, which will mean the same one tomorrow."""
    reference = reference or DEFAULT_DETECTOR
    if reference in BUILT_IN:
        return reference
    return str(StoredDetector.find(workspace, reference).entry)


class StoredDetector(StoredWeights):
    @classmethod
    def find(cls, workspace: Workspace, reference: str) -> Self:
        return cls(Catalog(workspace, "detector").find(reference))

    @classmethod
    def publish(
        cls,
        workspace: Workspace,
        name: str,
        weights: bytes,
        validation: Mapping[str, Any],
        manifest: Mapping[str, Any],
    ) -> Self:
        catalog, files = Catalog(workspace, "detector"), {_VALIDATION: to_json(validation)}
        return cls._publish(catalog, checked_detector_name(name), weights, files, manifest)

    def validation(self) -> Record:
        """The training's `losses`, and its `songs`, each with its labels, scores and curves."""
        return read_record(self.entry.workspace, self.entry.place(_VALIDATION))
