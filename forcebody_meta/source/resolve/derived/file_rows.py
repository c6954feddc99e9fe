"""The rows of a derived table, from the names of its files."""

import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import shown, suggest
from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.scanner import read_scalars
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.inventory import is_usable_pattern
from forcebody_meta.source.specs import DeriveSpec
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.patterns import PART, has_wildcard

from .cells import chosen, fitting_files, regex_of, shared_parts
from .rows import Files, Rows

# Names such as `-10deg`, `-x7Kq` and `@alice` are common, and can call nothing.
_FORMULA = re.compile(r"\s*(?:=|[-+@].*[(|!]|[-+][\d.]+[-+*/^][\d.]+\Z)", re.S)


def rows_of_files(recipe: DeriveSpec, files: Files) -> Rows | None:
    """One for each combination of the parts that all the patterns have."""
    facts, log = files.facts, files.log
    patterns = {column: regex_of(pattern) for column, pattern in recipe.patterns.items()}
    if not patterns:
        log.report("missing-key", "`derive` needs `files`, `texts` or `lines`.", None, "Give a pattern of the files.")
    if not patterns or not all(is_usable_pattern(recipe.patterns[c], log) for c in patterns):
        return None
    parts = list(dict.fromkeys(name for regex in patterns.values() for name in regex.groupindex))
    shared, fitting = shared_parts(recipe.patterns.values()), fitting_files(recipe.patterns, recipe.texts, facts)
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for column, pattern in recipe.patterns.items():
        if not fitting[column]:
            log.report("empty-pattern", f"`{pattern}` matches no file.", pattern)
            return None
        for key, matches in fitting[column].items():
            path = chosen(key, matches)
            if path is None and has_wildcard(pattern) and recipe.lists:
                continue  # they are among the row's further files
            first, *others = matches
            for other in others if path is None else ():
                message = f"It has the same {', '.join(shared) or 'parts'} as {first}."
                log.add(Finding("duplicate-key", message, other, fix="Name more parts in each pattern."))
            rows.setdefault(key, {}).update(matches[path or first].groupdict(), **{column: path or first})
    ordered = [rows[key] for key in sorted(rows)]
    for column, template in recipe.columns.items():
        for part in PART.finditer(template):
            if part[1] not in parts:
                log.report("invalid-value", f"No pattern has a part `{part[1]}`.", template, suggest(part[1], parts))
        for row in ordered:
            row[column] = _filled_in(template, row)
    measured = _measure(recipe, ordered, files.store, facts, files.cache, log)
    names = list(dict.fromkeys([*recipe.columns, *parts, *patterns, *measured]))
    digits = (part[1] for text in recipe.patterns.values() for part in PART.finditer(text) if part[2] == ":d")
    return Rows(ordered, names, list(patterns), dict.fromkeys(digits, pa.int64()))


def report_formulas(rows: Rows, log: Log) -> None:
    """An apostrophe would keep a spreadsheet from running such a cell, but the cell would no longer name its file."""
    texts = {cell for name in rows.names for cell in rows.column(name) if isinstance(cell, str)}
    formulas = set(filter(_FORMULA.match, texts))
    for row in rows.records if formulas else ():
        cell = next((cell for cell in map(row.get, rows.names) if isinstance(cell, str) and cell in formulas), None)
        if cell is not None:
            path = next(row[column] for column in rows.path_columns if column in row)
            log.add(Finding("formula-cell", f"It gives the derived table the cell {shown(cell)}.", path))


def _filled_in(template: str, row: dict[str, Any]) -> str:
    return PART.sub(lambda part: row.get(part[1]) or "", template)


def _measure(
    recipe: DeriveSpec,
    rows: list[dict[str, Any]],
    store: Store,
    facts: Mapping[str, Facts],
    cache: Cache | None,
    log: Log,
) -> list[str]:
    """Adds array lengths and scalars, each from the first of a row's files that has it."""
    lengths, scalars = recipe.lengths, recipe.scalars
    for path_column in recipe.files if lengths or scalars else ():
        having = [row for row in rows if path_column in row]
        paths = [row[path_column] for row in having]
        for row, values in zip(having, read_scalars(store, facts, paths, scalars, cache), strict=True):
            layout = facts[row[path_column]].layout
            shapes = {name: shape for name, _, shape in layout.fields()} if layout and lengths else {}
            values |= {column: shapes[name][0] for column, name in lengths.items() if shapes.get(name)}
            row |= {name: value for name, value in values.items() if row.get(name) is None}
    for column, name in (*lengths.items(), *zip(scalars, scalars, strict=True)):
        if all(row.get(column) is None for row in rows):
            kind = "array" if column in lengths else "scalar"
            log.report(
                "missing-field", f"No file has a readable {kind} `{name}`.", name, "Pickled ones cannot be used."
            )
    return [*lengths, *scalars]
