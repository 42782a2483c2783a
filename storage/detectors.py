"""A chorus detector: one folder of weights, settings and its scores on held-out artists."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry, checked_name
from syncdance.storage.keys import bytes_digest
from syncdance.storage.workspace import Workspace

BUILT_IN, DEFAULT_DETECTOR = ("repetition", "sa-conv"), "sa-conv"
_WEIGHTS, _VALIDATION = "weights.safetensors", "validation.json"


def checked_detector_name(name: str) -> str:
    require(name not in BUILT_IN, f"{name} is a built-in detector; choose another name")
    return checked_name(name)


def pinned(workspace: Workspace, reference: str | None) -> str:
    """A built-in detector's name or NAME@VERSION, which will mean the same one tomorrow."""
    reference = reference or DEFAULT_DETECTOR
    if reference in BUILT_IN:
        return reference
    return str(StoredDetector.find(workspace, reference).entry)


@dataclass(frozen=True)
class StoredDetector:
    entry: Entry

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
        files = {_WEIGHTS: weights, _VALIDATION: json.dumps(validation).encode()}
        keyed = {**manifest, "key": bytes_digest(weights)}
        return cls(
            Catalog(workspace, "detector").publish(checked_detector_name(name), files, keyed)
        )

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.entry.manifest()

    @property
    def key(self) -> str:
        return self.manifest["key"]

    def weights(self) -> bytes:
        weights = self.entry.workspace.read(self.entry.place(_WEIGHTS))
        require(
            bytes_digest(weights) == self.key,
            f"the weights of {self.entry} are damaged; train it again",
        )
        return weights

    def validation(self) -> dict[str, Any]:
        """The training's `losses`, and its `songs`, each with its labels, scores and curves."""
        return json.loads(self.entry.workspace.read(self.entry.place(_VALIDATION)))
