"""Questions that lie in a list inside a record, as under a passage. Each is an item, with what surrounds it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import claim
from forcebody_meta.data.infer.role_inference import RoleInference, Roles, TableContext
from forcebody_meta.data.infer.role_names import plain_name
from forcebody_meta.data.infer.role_samples import ColumnSample
from forcebody_meta.data.tables.columns import Column
from forcebody_meta.data.tables.table import Table, sliced

_QUESTION = re.compile(r"(?:q|question|query|stem|hypothesis|claim)(?:_\w+)?")
_PASSAGE_WORDS = 5
_SAMPLE_ROWS = 200


class Items(NamedTuple):
    table: Table
    roles: Roles
    records: np.ndarray  # for each item, the row that it lies in
    column: str  # of that row


def nested_items(record_set: RecordSet, table: Table, has_splits: bool) -> Items | None:
    """None unless the items have an input and an answer."""
    way = next(filter(None, map(_way_to_items, table.columns.values())), None)
    if not way or any(field.role and not field.is_role_inferred for field in record_set.all_fields):
        return None

    def opened(names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch, np.ndarray]]:
        start = 0
        for batch in sliced(table.batches(names), 100):
            yield start, *_opened(batch, way)
            start += len(batch)

    records = np.concatenate([start + rows for start, _, rows in opened([way[0].name])])
    if not len(records):
        return None
    schema = next(opened(table.names))[1].schema
    items = replace(
        Table.streamed(table.label, schema, lambda: (batch for _, batch, _ in opened(table.names) if len(batch))),
        known_rows=len(records),
        locate=lambda row: table.cited(records[row]),
        path_regexes=table.path_regexes,
    )
    context = TableContext(file_columns=(), held_back=None, has_splits=has_splits)
    roles = RoleInference(record_set, items, context).roles()
    if not roles or not roles.label or roles.are_features:
        return None
    around = schema.names[: -len(way[-1].parts)]
    passages = [name for name in roles.others if name in around and _is_passage(items, name)]
    others = tuple(name for name in roles.others if name not in passages)
    inputs = tuple(sorted((*roles.inputs, *passages), key=around.__contains__))  # a finding quotes the first
    return Items(items, replace(roles, inputs=inputs, others=others), records, way[0].name)


def _way_to_items(column: Column) -> list[Column]:
    """Down to a list of objects that each have a question, or a text with a list of texts beside it."""
    if column.type != "struct" or column.depth > 1:
        return []
    if deeper := next(filter(None, map(_way_to_items, column.parts)), None):
        return [column, *deeper]
    texts = [part for part in column.parts if part.type == "text"]
    is_asked = any(not part.depth and _QUESTION.fullmatch(plain_name(part.key)) for part in texts)
    has_options = {part.depth for part in texts} == {0, 1} and len(column.parts) > 2
    return [column] if column.depth and (is_asked or has_options) else []


def _opened(batch: pa.RecordBatch, way: list[Column]) -> tuple[pa.RecordBatch, np.ndarray]:
    """A row for each item, and the row of the batch that each comes from. The item's own columns come last."""
    columns: dict[str, Any] = dict(zip(batch.schema.names, batch.columns, strict=True))
    rows, name = np.arange(len(batch)), way[0].name
    for step, below in zip(way, [*way[1:], None], strict=True):
        inner = columns.pop(name)
        if step.depth:
            owners = np.repeat(np.arange(len(inner)), pc.list_value_length(inner).fill_null(0).to_numpy())
            columns = {own: array.take(owners) for own, array in columns.items()}
            rows, inner = rows[owners], inner.flatten()
        taken = set(columns)
        for part, array in zip(step.parts, inner.flatten(), strict=True):
            columns[own := claim(part.key, taken)] = array
            name = own if part is below else name
    return pa.RecordBatch.from_pydict(columns), rows


def _is_passage(items: Table, name: str) -> bool:
    values = [value for (value,) in islice(items.tuples([name]), _SAMPLE_ROWS)]
    return ColumnSample(items.columns[name], values).words >= _PASSAGE_WORDS
