"""The SCHEMA file: one row for each array field and each table column."""

import json
from collections.abc import Iterator

from forcebody_meta.core.model import Field, Link, Release, shape_text
from forcebody_meta.data.tables.writing import csv_bytes

COLUMNS = {
    "container": "The array set or table that holds the field.",
    "field": "The name of the array or column.",
    "kind": "`array` or `column`.",
    "dtype": "NumPy's dtype for an array; the column's type otherwise.",
    "shape": "Sizes and named dimensions. `[]` is a scalar.",
    "unit": "The unit of the values.",
    "frame": "The coordinate frame.",
    "description": "What the field holds.",
    "mask": "The field that marks its valid frames.",
    "flag": "The field that marks the whole record as valid.",
    "representation": "What it represents, for pooling with other releases.",
    "skeleton": "The skeleton or channel order that its axes follow.",
    "rate": "Frames a second, or the column that gives them.",
    "presence": "`always`, or `optional` if some records lack it.",
    "status": "`verified` against the files, or `unverified` where it lies in a pickle.",
}
CHANNELS = {"channels": "The names along the second axis, as a JSON list, where all files agree on them."}
ROLES = {
    "role": "What the column is to a model: `input`, `label`, `option`, `group`, `task`, `id` or `other`.",
    "role_status": "`declared` by the authors, or `inferred` from names and values.",
}
EXTREMES = {"least": "The least valid value.", "greatest": "The greatest valid value."}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def schema_columns(release: Release) -> dict[str, str]:
    has_channels = any(field.channels for file_set in release.array_sets for field in file_set.fields)
    has_ranges = release.build_info and release.build_info.ranges
    has_roles = any(field.role for table in release.record_sets for field in table.all_fields)
    optional = ((CHANNELS, has_channels), (ROLES, has_roles), (EXTREMES, has_ranges))
    return COLUMNS | {name: text for columns, is_used in optional if is_used for name, text in columns.items()}


def schema_rows(release: Release) -> Iterator[dict[str, str]]:
    for file_set in release.array_sets:
        yield from (_row(file_set.name, "array", field) for field in file_set.fields)
    for table in release.record_sets:
        yield from (_row(table.name, "column", part) for field in table.fields for part in field.with_descendants())


def _row(container: str, kind: str, field: Field) -> dict[str, str]:
    rate = str(field.rate) if isinstance(field.rate, Link) else f"{field.rate:.12g} Hz" if field.rate else ""
    cells = [container, field.name, kind, field.dtype, shape_text(field.shape), field.unit, field.frame]
    cells += [field.description, field.mask, field.flag, field.representation, field.skeleton, rate]
    cells += ["optional" if field.optional else "always", "verified" if field.verified else "unverified"]
    cells += [json.dumps(field.channels, ensure_ascii=False) if field.channels else ""]
    cells += [field.role, field.role and ("inferred" if field.is_role_inferred else "declared")]
    # A leading apostrophe keeps a spreadsheet from running the cell as a formula.
    cells = ["'" + cell if cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
    return dict(zip(COLUMNS | CHANNELS | ROLES | EXTREMES, [*cells, *extremes_of(field, 7)], strict=True))


def extremes_of(field: Field, digits: int) -> list[str]:
    if field.extremes is None:
        return ["", ""]
    if field.dtype.startswith(("int", "uint")):
        return [str(int(end)) for end in field.extremes]
    rounded = (float(f"{end:.{digits}g}") + 0.0 for end in field.extremes)
    return [f"{end:.9g}" for end in rounded]


def render_schema(release: Release) -> bytes:
    columns = list(schema_columns(release))
    return csv_bytes(columns, ([row[name] for name in columns] for row in schema_rows(release)))
