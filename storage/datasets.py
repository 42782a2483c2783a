"""A dataset: an immutable manifest over per-source artifacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from syncdance.storage import schemas, tables
from syncdance.storage.artifacts import Artifact
from syncdance.storage.catalog import Catalog, Entry
from syncdance.storage.workspace import Workspace

Row = dict[str, Any]
_TABLES = {
    "sources": schemas.DATASET_SOURCES,
    "clips": schemas.DATASET_CLIPS,
    "matches": schemas.DATASET_MATCHES,
}


@dataclass(frozen=True)
class StoredDataset:
    entry: Entry

    @classmethod
    def find(cls, workspace: Workspace, reference: str) -> Self:
        return cls(Catalog(workspace, "dataset").find(reference))

    @classmethod
    def history(cls, workspace: Workspace, name: str) -> list[Self]:
        return [cls(entry) for entry in Catalog(workspace, "dataset").versions(name)]

    @classmethod
    def publish(
        cls, workspace: Workspace, name: str, rows: Mapping[str, Sequence[Row]], manifest: Row
    ) -> Self:
        """`rows` holds the sources, the clips and the matches."""
        files = {
            f"{table}.parquet": tables.to_parquet(pa.Table.from_pylist(rows[table], schema))
            for table, schema in _TABLES.items()
        }
        return cls(Catalog(workspace, "dataset").publish(name, files, manifest))

    @cached_property
    def manifest(self) -> Row:
        return self.entry.manifest()

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return tables.read_table(self.entry.workspace, self.entry.place(f"{name}.parquet"), columns)

    def rows(self, name: str, columns: Sequence[str] | None = None) -> list[Row]:
        return self.table(name, columns).to_pylist(maps_as_pydicts="strict")

    def artifact(self, source: Row, kind: str) -> Artifact:
        return Artifact.at(self.entry.workspace, source["artifacts"][kind])
