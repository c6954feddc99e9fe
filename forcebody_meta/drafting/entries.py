"""Record sets and file sets as entries of a source, for the verbs that write one."""

import re

from forcebody_meta.core.model import FIELD_TEXTS, Field, FileSet, Json, Link, RecordSet
from forcebody_meta.core.text import without_empty
from forcebody_meta.formats.registry import as_table
from forcebody_meta.source.writer import OneLine

_MOST_LISTED = 40
_FEWEST_IN_A_FAMILY = 5


def shortened(entries: Json) -> Json:
    """Each column or field on one line. Of very many, those that start alike share an entry such as `qc_*`."""
    families: dict[str, list[str]] = {}
    for name, entry in entries.items():
        start = re.match(r"[^\W\d_]+(_|(?=\d))", name)
        is_plain = (
            not entry["description"] and not {"references", "missing"} & set(entry) and len(entries) > _MOST_LISTED
        )
        families.setdefault(f"{start[0]}*" if start and is_plain else name, []).append(name)
    short: dict[str, Json] = {}
    for family, names in families.items():
        is_large = len(names) >= _FEWEST_IN_A_FAMILY
        short |= {family: {"description": ""}} if is_large else {name: entries[name] for name in names}
    return {name: OneLine(entry) for name, entry in short.items()}


def _field_entry(field: Field) -> Json:
    return {"description": field.description, **without_empty({key: getattr(field, key) for key in FIELD_TEXTS})}


def _shape(field: Field) -> list[int | str]:
    return [int(size) if size.isdigit() else size for size in field.shape or ()]


def column_entry(field: Field, is_typed: bool = True) -> Json:
    rate = str(field.rate) if isinstance(field.rate, Link) else field.rate
    details = {
        "type": field.dtype if is_typed and field.is_flat else None,
        "references": field.references and str(field.references),
    }
    return without_empty(details | {"shape": _shape(field), "rate": rate}) | _field_entry(field)


def table_entry(record_set: RecordSet, path: str | None, format: str | None = None) -> Json:
    splits = record_set.splits
    is_typed = not as_table(record_set.paths[0], format).typed
    layout = {
        "key": record_set.key[0] if len(record_set.key) == 1 else list(record_set.key),
        "splits": without_empty({"by": splits.by, "group": splits.group, "files": splits.files}),
        "columns": {f.header: column_entry(f, is_typed) for f in record_set.fields if f.header is not None},
    }
    return without_empty({"path": path}) | {"description": record_set.description} | without_empty(layout)


def set_entry(file_set: FileSet) -> Json:
    fields = {
        field.name: ({"shape": _shape(field)} if field.shape is not None else {})
        | ({"optional": True} if field.optional else {})
        | _field_entry(field)
        for field in file_set.fields
    }
    layout = {
        "row": file_set.row and str(file_set.row),
        "dims": {symbol: str(size) if isinstance(size, Link) else list(size) for symbol, size in file_set.dims.items()},
        "fields": fields,
    }
    glob = file_set.includes[0] if len(file_set.includes) == 1 else list(file_set.includes)
    return {"glob": glob, "description": file_set.description} | without_empty(layout)
