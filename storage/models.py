"""A model: one folder of weights, settings, normalisation and lineage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from syncdance.storage import schemas, seals, tables
from syncdance.storage.catalog import Catalog
from syncdance.storage.champions import find_model
from syncdance.storage.weights import StoredWeights
from syncdance.storage.workspace import Workspace

_LOSSES = "losses.parquet"


class StoredModel(StoredWeights):
    @classmethod
    def find(cls, workspace: Workspace, reference: str | None) -> Self:
        return cls(find_model(workspace, reference))

    @classmethod
    def publish(
        cls,
        workspace: Workspace,
        name: str,
        weights: bytes,
        losses: Mapping[str, Any],
        manifest: Mapping[str, Any],
    ) -> Self:
        files = {_LOSSES: tables.to_parquet(tables.from_columns(schemas.LOSSES, losses))}
        return cls._publish(Catalog(workspace, "model"), name, weights, files, manifest)

    def losses(self) -> tables.Columns:
        return tables.to_columns(tables.read_table(self.entry.workspace, self.entry.place(_LOSSES)))


@dataclass(frozen=True)
class StoredCheckpoint:
    """The latest state of an unfinished training, named after all that decides its course."""

    workspace: Workspace
    key: str

    @property
    def place(self) -> str:
        return f"checkpoints/{self.key}"

    def write(self, content: bytes) -> None:
        seals.write_plain(self.workspace, self.place, content)

    def read(self) -> bytes | None:
        """None if there is none, or it is damaged."""
        return seals.read_plain(self.workspace, self.place)

    def remove(self) -> None:
        self.workspace.remove(self.place)
