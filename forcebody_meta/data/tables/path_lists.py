"""A column whose cells each list several files, as a question does its images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .file_names import files_of_rows
from .table import Table


class Named(NamedTuple):
    table: Table  # with a row for each name, and a column of plain values
    rows: np.ndarray  # for each name, the row that has it


def is_list_of_texts(table: Table, column: str) -> bool:
    return column in table.columns and (table.columns[column].depth, table.columns[column].type) == (1, "text")


def one_name_a_row(table: Table, column: str) -> Named:
    """A column of plain values is that already."""
    if not is_list_of_texts(table, column):
        return Named(table, np.arange(table.rows))
    lists = _lists(table, column)
    names = lists.flatten()
    rows = np.repeat(np.arange(table.rows), _lengths(lists))[names.is_valid().to_numpy(zero_copy_only=False)]
    return Named(Table.of(table.label, {column: names.drop_null()}, lambda at: table.place(rows[at])), rows)


def whole_paths(table: Table, column: str, members: Sequence[str], *, keeps_lost: bool = False) -> pa.Array:
    """For each row its file's path, or the list of those. A lost file is null, or in a list maybe left out."""
    named = one_name_a_row(table, column)
    at = files_of_rows(named.table, column, members)
    paths = pa.array(members, pa.string()).take(pa.array(at, mask=at < 0))
    if named.table is table:
        return paths
    ends = np.cumsum(np.bincount(named.rows if keeps_lost else named.rows[at >= 0], minlength=table.rows))
    return pa.ListArray.from_arrays(
        pa.array([0, *ends.tolist()], pa.int32()), paths if keeps_lost else paths.drop_null()
    )


def _lists(table: Table, column: str) -> pa.ListArray:
    lists = table.gathered([column]).column(0).cast(pa.list_(pa.string()))
    return lists.combine_chunks()  # type: ignore[return-value]


def _lengths(lists: pa.ListArray) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()
