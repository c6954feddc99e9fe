"""Gives the columns of a hand-made table the types that its fields declare. Its other columns stay as they are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from forcebody_meta.core.model import Field, RecordSet
from forcebody_meta.data.tables.answers import Answers
from forcebody_meta.data.tables.spool import Spool
from forcebody_meta.data.tables.table import Table

from .arrow_fields import as_stored
from .derived import Frame, PerProcess, taken
from .frames import is_recast, table_frame


def fields_to_cast(record_set: RecordSet, table: Table) -> list[Field]:
    """Those whose columns lack the declared type."""
    present = (field for field in record_set.fields if field.source and field.header in table.columns)
    return [field for field in present if as_stored(table, str(field.header), field) is None]


def with_fields(table: Table, fields: Sequence[Field]) -> Table:
    """The table with each field's column cast, or empty where it has none. A cell that does not fit is a finding."""
    if not fields:
        return table
    rows = PerProcess(partial(_cast, table, fields))
    cast, headers = rows.table(), {field.header for field in fields}
    findings = [finding for finding in table.findings if not (finding.field in headers and is_recast(finding, table))]
    return replace(
        table,
        schema=cast.schema,
        read=rows.read,
        findings=findings + cast.findings,
        complete=cast.complete,
        declared={name: kind for name, kind in table.declared.items() if name not in headers},
        answers=Answers(),
        stored=None,
    )


def _cast(table: Table, fields: Sequence[Field]) -> Table:
    frame = table_frame(table, [(field, str(field.header)) for field in fields], Spool())
    columns = {name: taken(table, name) for name in table.names}
    columns |= {str(field.header): frame.columns[field.id] for field in fields}
    return Frame(table, columns, frame.findings).table()
