"""A dataset: an immutable manifest over per-source artifacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from syncdance.storage import schemas, seals, tables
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
        """Oldest first. A damaged version is passed over."""
        versions = map(cls, Catalog(workspace, "dataset").versions(name))
        return [version for version in versions if version.is_whole()]

    @classmethod
    def publish(
        cls, workspace: Workspace, name: str, rows: Mapping[str, Sequence[Row]], manifest: Row
    ) -> Self:
        """`rows` holds the sources, the clips and the matches."""
        return cls(Catalog(workspace, "dataset").publish(name, _files(rows), manifest))

    def is_whole(self) -> bool:
        try:
            for table in _TABLES:
                seals.read_checked(self.entry.workspace, self.entry.place(f"{table}.parquet"))
        except seals.DamagedFile:
            return False
        return True

    def restore(self, rows: Mapping[str, Sequence[Row]]) -> None:
        """Write the tables of a damaged version again, from the same inputs."""
        for file, content in _files(rows).items():
            self.entry.workspace.write(self.entry.place(file), content)

    @cached_property
    def manifest(self) -> Row:
        return self.entry.manifest()

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return tables.read_table(self.entry.workspace, self.entry.place(f"{name}.parquet"), columns)

    def rows(self, name: str, columns: Sequence[str] | None = None) -> list[Row]:
        return self.table(name, columns).to_pylist(maps_as_pydicts="strict")

    def artifact(self, source: Row, kind: str) -> Artifact:
        return Artifact.at(self.entry.workspace, source["artifacts"][kind])


def _files(rows: Mapping[str, Sequence[Row]]) -> dict[str, bytes]:
    return {
        f"{table}.parquet": tables.to_parquet(pa.Table.from_pylist(rows[table], schema))
        for table, schema in _TABLES.items()
    }
