"""Parquet tables as named NumPy arrays, checked against their schema."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from syncdance.storage import seals
from syncdance.storage.workspace import Workspace

Columns = dict[str, np.ndarray]

_BATCH_ROWS = 2048  # Arrow keeps for itself whatever memory it has once needed


def from_columns(schema: pa.Schema, columns: Mapping[str, Any], **notes: object) -> pa.Table:
    """`notes` are facts about the whole table, which go into its footer."""
    if set(columns) != set(schema.names):
        raise ValueError(f"expected the columns {schema.names}, not {list(columns)}")
    arrays = [_to_arrow(field, columns[field.name]) for field in schema]
    footer = {**schema.metadata, b"notes": json.dumps(notes)}
    return pa.Table.from_arrays(arrays, schema=schema.with_metadata(footer))


@dataclass(frozen=True)
class TableWriter:
    """Takes a table's rows part by part, and its `notes` at any time."""

    _parquet: pq.ParquetWriter
    notes: dict[str, Any]

    def add(self, columns: Mapping[str, Any]) -> None:
        self._parquet.write_table(from_columns(self._parquet.schema, columns), 4 * _BATCH_ROWS)


@contextmanager
def writing(workspace: Workspace, place: str, schema: pa.Schema) -> Iterator[TableWriter]:
    with seals.sealing(workspace, place) as file, _parquet_writer(file, schema) as parquet:
        yield (table := TableWriter(parquet, {}))
        parquet.add_key_value_metadata({"notes": json.dumps(table.notes)})


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with _parquet_writer(sink, table.schema) as parquet:
        parquet.write_table(table)
    return seals.sealed(sink.getvalue().to_pybytes())


def read_table(workspace: Workspace, place: str, names: Sequence[str] | None = None) -> pa.Table:
    with _parquet_file(workspace, place) as parquet:
        return parquet.read(names, use_threads=False)


def read_parts(
    workspace: Workspace, place: str, names: Sequence[str] | None, stops: Iterable[int] | None
) -> Iterator[Columns]:
    """The rows up to each of the rising `stops`, for as long as there are any."""
    with _parquet_file(workspace, place) as parquet:
        batches = parquet.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)
        waiting: list[pa.RecordBatch] = []
        start = 0
        for stop in stops or itertools.count(_BATCH_ROWS, _BATCH_ROWS):
            if (stop := min(stop, parquet.metadata.num_rows)) == start:
                return
            yield _next_rows(batches, waiting, stop - start)
            start = stop


def _next_rows(
    batches: Iterator[pa.RecordBatch], waiting: list[pa.RecordBatch], count: int
) -> Columns:
    """What is left of the last batch stays `waiting`."""
    part: Columns = {}
    n_filled = 0
    while n_filled < count:
        batch = waiting.pop() if waiting else next(batches)
        if len(batch) > (room := count - n_filled):
            waiting.append(batch[room:])
        for name, rows in to_columns(pa.table(batch[:room])).items():
            if name not in part:
                part[name] = np.empty((count, *rows.shape[1:]), rows.dtype)
            part[name][n_filled : n_filled + len(rows)] = rows
        n_filled += len(batch)
    return part


def read_notes(workspace: Workspace, place: str) -> dict[str, Any]:
    with _parquet_file(workspace, place) as parquet:
        return json.loads(parquet.metadata.metadata[b"notes"])


def to_columns(table: pa.Table) -> Columns:
    return {field.name: _to_numpy(field, table[field.name]) for field in table.schema}


@contextmanager
def _parquet_writer(sink: Any, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    with pq.ParquetWriter(
        sink, schema, compression="zstd", use_dictionary=False, write_page_checksum=True
    ) as parquet:
        yield parquet
        parquet.add_key_value_metadata({"seal": seals.BLANK})


@contextmanager
def _parquet_file(workspace: Workspace, place: str) -> Iterator[pq.ParquetFile]:
    # Read without Arrow's threads: one that frees Python's bytes as Python exits aborts it.
    with seals.open_checked(workspace, place) as file:
        yield pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)


def _shape(field: pa.Field) -> tuple[int, ...] | None:
    return tuple(json.loads(field.metadata[b"shape"])) if b"shape" in field.metadata else None


def _to_arrow(field: pa.Field, values: Any) -> pa.Array:
    shape = _shape(field)
    if shape is None:
        return pa.array(values, field.type)
    if values.shape[1:] != shape:
        raise ValueError(f"each {field.name} must have the shape {shape}, not {values.shape[1:]}")
    flat = pa.array(values.ravel(), field.type.value_type)
    return pa.FixedSizeListArray.from_arrays(flat, type=field.type)


def _to_numpy(field: pa.Field, column: pa.ChunkedArray) -> np.ndarray:
    values, shape = column.combine_chunks(), _shape(field)
    if shape is None:
        return values.to_numpy(zero_copy_only=False)
    return values.flatten().to_numpy(zero_copy_only=False).reshape(-1, *shape)
