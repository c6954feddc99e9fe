"""Makes a table from file names, for a folder that has no manifest."""

import re
from collections.abc import Mapping
from typing import Any

from ..findings import Finding
from ..model import Json
from ..scan.cache import Cache
from ..scan.scanner import read_scalars
from ..scan.visit import Facts
from ..source.loader import Source
from ..store.base import Store
from ..store.paths import tidy
from ..tables.reader import csv_bytes
from ..text import as_list, suggest
from .inventory import is_inside

_PART = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(:d)?\}")
_MOST_FREE_PARTS = 12


def pattern_regex(pattern: str) -> re.Pattern[str]:
    """A part that occurs again must repeat its text."""
    pieces, seen, at = [], set(), 0
    for part in _PART.finditer(pattern):
        group = f"(?P={part[1]})" if part[1] in seen else f"(?P<{part[1]}>{'[0-9]+' if part[2] else '[^/]+?'})"
        pieces += [re.escape(pattern[at : part.start()]), group]
        seen.add(part[1])
        at = part.end()
    return re.compile("".join(pieces) + re.escape(pattern[at:]))


def derive_table(
    source: Source, recipe: Json, store: Store, facts: Mapping[str, Facts], cache: Cache | None
) -> bytes | None:
    """The table as CSV: one row for each combination of the parts that all the patterns have."""
    patterns = {column: pattern_regex(tidy(pattern)) for column, pattern in recipe.get("files", {}).items()}
    if not patterns or not all(_is_usable(source, recipe["files"][c], regex) for c, regex in patterns.items()):
        return None
    parts = list(dict.fromkeys(name for regex in patterns.values() for name in regex.groupindex))
    shared = [name for name in parts if all(name in regex.groupindex for regex in patterns.values())]
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for column, regex in patterns.items():
        matches = list(filter(None, map(regex.fullmatch, facts)))
        if not matches:
            source.report("empty-pattern", f"`{recipe['files'][column]}` matches no file.", recipe["files"][column])
            return None
        for match in matches:
            row = rows.setdefault(tuple(match[name] for name in shared), {})
            if column in row:
                message = f"It has the same {', '.join(shared) or 'parts'} as {row[column]}."
                source.findings.append(
                    Finding("duplicate-key", message, match[0], fix="Name more parts in each pattern.")
                )
            row |= {**match.groupdict(), column: match[0]}
    ordered = [rows[key] for key in sorted(rows)]
    for column, template in recipe.get("columns", {}).items():
        for part in _PART.finditer(template):
            if part[1] not in parts:
                source.report("invalid-value", f"No pattern has a part `{part[1]}`.", template, suggest(part[1], parts))
        for row in ordered:
            row[column] = _filled_in(template, row)
    measured = _measure(source, recipe, ordered, store, facts, cache)
    names = list(dict.fromkeys([*recipe.get("columns", {}), *parts, *patterns, *measured]))
    return csv_bytes(names, ([row.get(name) for name in names] for row in ordered))


def _is_usable(source: Source, pattern: str, regex: re.Pattern[str]) -> bool:
    if regex.groups > _MOST_FREE_PARTS or "}{" in _PART.sub(lambda part: "" if part[2] else "{}", pattern):
        message = f"A pattern takes up to {_MOST_FREE_PARTS} parts, with some text between them."
        source.report("invalid-value", message, pattern)
        return False
    return is_inside(source, pattern)


def _filled_in(template: str, row: dict[str, Any]) -> str:
    return _PART.sub(lambda part: row.get(part[1], ""), template)


def _measure(
    source: Source,
    recipe: Json,
    rows: list[dict[str, Any]],
    store: Store,
    facts: Mapping[str, Facts],
    cache: Cache | None,
) -> list[str]:
    """Adds array lengths and scalars, each from the first of a row's files that has it."""
    lengths, scalars = recipe.get("lengths", {}), as_list(recipe.get("scalars"))
    for path_column in recipe["files"]:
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
            source.report(
                "missing-field", f"No file has a readable {kind} `{name}`.", name, "Pickled ones cannot be used."
            )
    return [*lengths, *scalars]
