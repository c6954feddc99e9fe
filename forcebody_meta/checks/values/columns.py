"""The rules on single columns. The scalars of a set's files are columns too."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.profiles.cohort import FileRows
from forcebody_meta.data.profiles.columns import ColumnProfile
from forcebody_meta.data.tables.table import Table

from . import labels, numbers

_OF_PEOPLE = re.compile(r"subject|person|patient|participant|(^|[\W_])(sex|gender|age|bmi)($|[\W_])", re.I)
_RARE = 0.05
_WIDE = 10  # columns: such a table often follows a standard, some of whose columns are optional


def faults(table: Table, fields: Mapping[str, Field], profiles: Mapping[str, ColumnProfile]) -> Iterator[Finding]:
    """`fields` are by header."""
    is_of_people = any(map(_OF_PEOPLE.search, [table.label, *table.names]))
    empty = [name for name, profile in profiles.items() if not profile.present and table.rows]
    empty = [name for name in empty if not fields.get(name, Field(name)).nan and not isinstance(table, FileRows)]
    refused = {finding.field for finding in table.findings if finding.code == "wrong-type"}
    if empty := [name for name in empty if name not in refused]:
        names = listing((f"`{name}`" for name in empty), 10)
        message = f"{names} {'has' if len(empty) == 1 else 'have'} no value in {counted(table.rows, 'row')}."
        severity = "note" if len(profiles) >= _WIDE else ""
        common = "tables have columns without any value."
        yield Finding("empty-values", message, table.place(0)[0], None, empty[0], severity=severity, common=common)
    for name, profile in profiles.items():
        field = fields.get(name, Field(name))
        if profile.numbers and not (field.mask or field.flag):
            column = numbers.NumberColumn(table, name, field, profile.numbers, is_of_people)
            yield from numbers.faults(column)
            nan, every = profile.numbers.nan, profile.numbers.nan + profile.numbers.bins.total()
            # In a flat column of a table, NaN is how pandas writes a blank.
            is_claimed = isinstance(table, FileRows) or profile.column.depth
            if is_claimed and field.nan is None and 0 < nan <= max(_RARE * every, every >= 8):
                yield from column.findings("not-a-number", np.isnan, lambda _: ", which is rare in it.")
        if profile.labels and profile.column.type == "text" and not field.values and not field.references:
            yield from labels.faults(table, name, profile.labels)
