"""The findings for what a comparison with mlcroissant found."""

from collections import Counter
from collections.abc import Iterator

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import counted
from forcebody_meta.data.tables.table import Table

from .comparison import CELLS_SHOWN, Compared
from .one_pass import Pass

_FIX_BY_THE_SPEC = "Our value follows the spec. A Parquet column that has just that value serves both readers."


def mismatches(
    record_set: RecordSet,
    table: Table | None,
    file: str | None,
    ended: list[tuple[Pass, Compared]],
    loaded: int,
    expected: int,
) -> Iterator[Finding]:
    """Where rows are lost, the later ones are out of step, so only the first difference means anything."""
    name, listed, is_in_step = record_set.name, Counter[str](), loaded == expected
    fix = _FIX_BY_THE_SPEC if record_set.is_extracted and is_in_step else ""
    if not is_in_step:
        message = f"`{name}` has {counted(expected, 'row')}, and mlcroissant yields {counted(loaded, 'record')}."
        yield Finding("value-mismatch", message, file, field=name)
    for one, found in ended:
        if found.odd_field:
            message = f"mlcroissant's fields differ from the declared ones, in `{found.odd_field}`."
            yield Finding("value-mismatch", message, file, field=name)
        for row, place, column, message in found.differences:
            listed[column] += 1
            if listed[column] <= CELLS_SHOWN and (is_in_step or listed.total() == 1):
                at = table.place(one.start + row) if table else place
                yield Finding("value-mismatch", message, *at, column, fix)
    for column, cells in sum((found.altered for _, found in ended), Counter[str]()).items():
        if cells > CELLS_SHOWN and is_in_step:
            message = f"In all, mlcroissant alters {cells:,} cells of `{column}`."
            yield Finding("value-mismatch", message, file, field=column, fix=fix)
