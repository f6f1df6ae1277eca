"""Folders of Parquet files, read and written by the workers."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from dask.dataframe.utils import clear_known_categories

from fewlabel._core.errors import InputError, listed, shown
from fewlabel.tables.files.destination import temporary_beside

_ENDINGS = (".parquet", ".parq", ".pq")
_PARTITION_BYTES = 48_000_000
_MOST_PER_GROUP = 8
"""Reading part of a row group decodes all that comes before it."""


@dataclass(frozen=True)
class _Piece:
    """Some rows of a file, and the values that its folders' names give (as in `year=2024`)."""

    path: str
    start: int
    stop: int
    keys: dict[str, Any]


def read_folder(path: str | os.PathLike[str]) -> Any:
    """Open the files as one table. Arrow's types let every cell come back as it was.

    Dask's own reader cannot divide a row group, and Arrow's default one overfills a small worker.
    """
    folder, name = Path(path).expanduser().resolve(), shown(os.fspath(path))
    # As in Arrow, names that start so mark a writer's own notes.
    files = [
        str(file)
        for file in sorted(folder.rglob("*"))
        if file.suffix in _ENDINGS and file.is_file()
        if not any(part[0] in "._" for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"The folder {name} holds no .parquet files. Name a table's file instead.")
    try:
        dataset = ds.dataset(files, partitioning="hive", partition_base_dir=str(folder))
        fragments = list(dataset.get_fragments())
        _check_columns(fragments)
        schemas = [dataset.schema, *(fragment.physical_schema for fragment in fragments)]
        schema = pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
        pieces = [piece for fragment in fragments for piece in _pieces(fragment)]
    except pa.ArrowException as error:
        raise InputError(f"Cannot read the files in {name} as one table: {error}") from None
    empty = clear_known_categories(_as_pandas(schema.empty_table()))  # type: ignore[no-untyped-call]
    options = {"schema": schema, "meta": empty, "enforce_metadata": False}
    return dd.from_map(_read, pieces, **options)  # type: ignore[no-untyped-call]


def _check_columns(fragments: list[Any]) -> None:
    for fragment in fragments:
        if odd := set(fragment.physical_schema.names) ^ set(fragments[0].physical_schema.names):
            raise InputError(
                f"Of {fragments[0].path} and {fragment.path}, only one has {listed(sorted(odd))}. "
                "Give all the files the same columns."
            )


def _pieces(fragment: Any) -> list[_Piece]:
    groups, keys = fragment.row_groups, ds.get_partition_keys(fragment.partition_expression)
    sizes = [group.num_rows for group in groups]
    n_rows, stored = sum(sizes), sum(group.total_byte_size for group in groups)
    count = max(stored, 8 * n_rows * len(fragment.physical_schema)) // _PARTITION_BYTES + 1
    count = max(min(count, _MOST_PER_GROUP * len(groups)), 1)
    ends = [n_rows * at // count for at in range(count + 1)]
    return [_Piece(fragment.path, ends[at], ends[at + 1], keys) for at in range(count)]


def _read(piece: _Piece, schema: Any, columns: list[str] | None = None) -> pd.DataFrame:
    wanted, batches = pa.schema(map(schema.field, columns or schema.names)), []
    with pq.ParquetFile(piece.path, buffer_size=1 << 20, pre_buffer=False) as file:
        about = file.metadata
        ends = np.cumsum([0, *(about.row_group(i).num_rows for i in range(about.num_row_groups))])
        groups = np.flatnonzero((ends[1:] > piece.start) & (ends[:-1] < piece.stop)).tolist()
        stored = [name for name in wanted.names if name in file.schema_arrow.names]
        at = int(ends[groups[0]]) if groups else 0
        for batch in file.iter_batches(1 << 15, groups, stored, use_threads=False):
            if at + len(batch) > piece.start:
                batches.append(batch[max(piece.start - at, 0) : piece.stop - at])
            if (at := at + len(batch)) >= piece.stop:
                break
    table = pa.Table.from_batches(batches) if batches else wanted.empty_table()
    for field in (field for field in wanted if field.name not in table.column_names):
        value = pa.scalar(piece.keys.get(field.name), field.type)
        table = table.append_column(field, pa.repeat(value, len(table)))
    return _as_pandas(table.select(wanted.names).cast(wanted))


def _as_pandas(table: Any) -> pd.DataFrame:
    def kind(stored: Any) -> Any:
        return None if pa.types.is_dictionary(stored) else pd.ArrowDtype(stored)

    return table.to_pandas(types_mapper=kind, ignore_metadata=True)  # type: ignore[no-any-return]


@contextmanager
def new_folder(path: str) -> Iterator[Path]:
    """Give a folder that takes the place of `path` if the block ends without an error."""
    place = Path(path).expanduser().resolve()
    if place.exists() and not (place.is_dir() and not any(place.iterdir())):
        raise InputError(
            f"{shown(path)} already exists, and what it holds would be lost. Choose another name "
            "for the new folder."
        )
    temporary = temporary_beside(place)
    try:
        temporary.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write {shown(path)}: {error.strerror}.") from None
    try:
        yield temporary
        temporary.replace(place)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
