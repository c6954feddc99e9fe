"""The card's lists of classes."""

from collections import Counter

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import markdown_table
from forcebody_meta.data.objects import is_of_images, object_columns, objects_of
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.annotations.records import CATEGORY
from forcebody_meta.source.resolve.release import Resolved

from .media import class_column, classes

_MOST_IN_A_TABLE = 20


def class_lists(resolved: Resolved) -> list[Json]:
    contents, found = resolved.contents, {}
    for record_set in resolved.release.record_sets:
        if column := class_column(record_set):
            found[f"{record_set.name}.{column}"] = classes(contents.tables[record_set.name], column)
        table = contents.tables[record_set.name]
        for name in object_columns(table) if is_of_images(table) else ():
            found[f"{record_set.name}.{name}.{CATEGORY}"] = _images_with_each_class(table, name)
    for file_set in (s for s in resolved.release.file_sets if s.labels):
        folders = Counter(path.rpartition("/")[0].rpartition("/")[2] for path in contents.members[file_set.id])
        found[f"{file_set.name}.label"] = dict(sorted(folders.items()))
    return [_class_list(name, counts) for name, counts in found.items() if len(counts) > 1]


def _images_with_each_class(table: Table, column: str) -> dict[str, int]:
    objects, privacy = objects_of(table, column), PrivacyFilter([table])
    pairs = set(zip(objects.rows.tolist(), objects.classes.to_pylist(), strict=True)) if objects else set()
    counts = Counter(name for _, name in pairs if name is not None)
    return {privacy.text(name): counts[name] for name in sorted(counts)}


def _class_list(name: str, counts: dict) -> Json:
    rows = [[_as_code(label), f"{records:,}"] for label, records in counts.items()]
    is_long = len(rows) > _MOST_IN_A_TABLE
    text = ", ".join(f"{label} ({n})" for label, n in rows) if is_long else markdown_table(["Class", "Records"], rows)
    return {"name": name, "count": len(rows), "text": text, "is_long": is_long}


def _as_code(value: object) -> str:
    return "`" + "".join(c if c.isprintable() and c != "`" else " " for c in str(value)) + "`"
