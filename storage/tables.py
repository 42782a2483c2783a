"""Parquet tables as named NumPy arrays, checked against their schema."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from syncdance.storage import seals
from syncdance.storage.workspace import Workspace

Columns = dict[str, np.ndarray]


def from_columns(schema: pa.Schema, columns: Mapping[str, Any], **notes: object) -> pa.Table:
    """`notes` are facts about the whole table, which go into its footer."""
    if set(columns) != set(schema.names):
        raise ValueError(f"expected the columns {schema.names}, not {list(columns)}")
    arrays = [_to_arrow(field, columns[field.name]) for field in schema]
    footer = {**schema.metadata, b"notes": json.dumps(notes)}
    return pa.Table.from_arrays(arrays, schema=schema.with_metadata(footer))


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink, table.schema, compression="zstd", use_dictionary=False, write_page_checksum=True
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"seal": seals.BLANK})
    return seals.sealed(sink.getvalue().to_pybytes())


def read_table(workspace: Workspace, place: str, names: Sequence[str] | None = None) -> pa.Table:
    content = pa.BufferReader(seals.read_checked(workspace, place))
    # Without Arrow's threads: one that frees Python's bytes as Python exits aborts the process.
    return pq.ParquetFile(content, pre_buffer=False).read(names, use_threads=False)


def to_columns(table: pa.Table) -> Columns:
    return {field.name: _to_numpy(field, table[field.name]) for field in table.schema}


def notes_of(table: pa.Table) -> dict[str, Any]:
    return json.loads(table.schema.metadata[b"notes"])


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
