"""A table as the Parquet copies for `datasets` have it: with the names and values that it gave from the originals."""

import json
from collections.abc import Iterator, Sequence

import pyarrow as pa

from forcebody_meta.data.tables.columns import by_value, is_list
from forcebody_meta.data.tables.mlcroissant_forms import mlcroissant_table, without_maps
from forcebody_meta.data.tables.table import Table, Wanted, batch_of
from forcebody_meta.formats.registry import as_table
from forcebody_meta.formats.tabular.grid import BLANK_HEADER


def as_copied(table: Table) -> Table:
    if table.stored:
        return without_maps(table.stored)
    plain = mlcroissant_table(table)
    if not differs_from_twin(table):
        return plain
    renamed = unnamed_columns(table)
    header_of = {renamed.get(name, name): name for name in table.names}
    kinds = {name: _with_json(plain.schema.field(header).type, header, table) for name, header in header_of.items()}

    def read(names: Sequence[str], wanted: Wanted) -> Iterator[tuple[int, pa.RecordBatch]]:
        for start, batch in plain.read([header_of[name] for name in names], wanted):
            columns = {name: batch.column(header_of[name]) for name in names}
            columns |= {name: _quote_bare_texts(columns[name]) for name in names if table.json_text.get(name)}
            yield start, batch_of({name: values.cast(kinds[name]) for name, values in columns.items()}, len(batch))

    return Table(table.label, pa.schema(kinds), read, table.rows, answers=table.answers.derived("for datasets"))


def differs_from_twin(table: Table) -> bool:
    return bool(table.json_text or unnamed_columns(table))


def unnamed_columns(table: Table) -> dict[str, str]:
    """Ours for a blank header is `column_1`. `datasets` has it from pandas."""
    if not any(BLANK_HEADER in trouble for trouble in table.mlcroissant_trouble) or not as_table(table.label).delimiter:
        return {}
    names = {name: f"Unnamed: {index}" for index, name in enumerate(table.names) if name == f"column_{index + 1}"}
    return {ours: theirs for ours, theirs in names.items() if theirs not in table.names}


def _with_json(kind: pa.DataType, name: str, table: Table) -> pa.DataType:
    """`datasets` decodes a part of this type, so its user gets the object and not its text."""
    if is_list(kind):
        return pa.list_(_with_json(kind.value_type, name, table))  # type: ignore[attr-defined]
    if pa.types.is_struct(kind):
        return pa.struct([(part.name, _with_json(part.type, f"{name}.{part.name}", table)) for part in kind])
    return pa.json_() if name in table.json_text and pa.types.is_string(kind) else kind


def _as_json(text: str) -> str:
    try:
        is_json = text.startswith(("[", "{")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        is_json = False
    return text if is_json else json.dumps(text, ensure_ascii=False)


_quote_bare_texts = by_value(_as_json, pa.string())
