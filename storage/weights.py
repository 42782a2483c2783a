"""What models and chorus detectors share: a manifest, and weights that its key vouches for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry
from syncdance.storage.keys import bytes_digest

_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class StoredWeights:
    entry: Entry

    @classmethod
    def _publish(
        cls,
        catalog: Catalog,
        name: str,
        weights: bytes,
        other_files: Mapping[str, bytes],
        manifest: Mapping[str, Any],
    ) -> Self:
        keyed = {**manifest, "key": bytes_digest(weights)}
        return cls(catalog.publish(name, {_WEIGHTS: weights, **other_files}, keyed))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.entry.manifest()

    @property
    def key(self) -> str:
        return self.manifest["key"]

    def weights(self) -> bytes:
        weights = self.entry.workspace.read_if_there(self.entry.place(_WEIGHTS)) or b""
        require(
            bytes_digest(weights) == self.key,
            f"the weights of {self.entry} are damaged or missing; train it again",
        )
        return weights
