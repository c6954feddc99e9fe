"""`derive.lists`: the paths of a row's further files, of which it may have any number."""

import pyarrow as pa

from forcebody_meta.source.resolve.inventory import is_usable_pattern
from forcebody_meta.source.specs import DeriveSpec
from forcebody_meta.storage.paths import composed

from .cells import regex_of
from .rows import Files, Rows


def add_lists(rows: Rows, recipe: DeriveSpec, files: Files) -> None:
    """A file goes to the rows that have its parts, unless another column has it."""
    taken = {path for column in rows.path_columns for path in rows.column(column)} if recipe.lists else set()
    for column, pattern in recipe.lists.items():
        if not is_usable_pattern(pattern, files.log):
            continue
        regex = regex_of(pattern)
        shared = [name for name in regex.groupindex if name in rows.names]
        by_parts: dict[tuple[str | None, ...], list[str]] = {}
        for path in sorted(files.facts):
            if path not in taken and (match := regex.fullmatch(composed(path))):
                by_parts.setdefault(tuple(match[name] for name in shared), []).append(path)
                taken.add(path)
        lists = [by_parts.get(tuple(map(record.get, shared)), []) for record in rows.records]
        rows.add(column, lists, pa.list_(pa.string()))
