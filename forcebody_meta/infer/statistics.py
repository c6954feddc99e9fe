"""The counts that prose is likely to state, each with the expression that gives it."""

import json
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from ..model import RecordSet, Release
from ..tables.table import Table

NUMBER = re.compile(r"(?<![\w.,/=#&%:-])(?:\d{1,3}(?:,\d{3})+|\d+)(?![\w%/-]|[.,:]\d)")
_MOST_CATEGORIES = 30


class Kind(IntEnum):
    """In order of how surely a match means this statistic."""

    TOTAL = 0
    SPLIT = 1
    SUM = 2
    SUBSET = 3
    DISTINCT = 4


@dataclass(frozen=True)
class Statistic:
    value: int
    expression: str
    owner: str  # a table or a file set
    kind: Kind
    rows: int = 0  # equal for two statistics over the same rows


def statistics(release: Release, tables: Mapping[str, Table], set_sizes: Mapping[str, int]) -> list[Statistic]:
    found = [s for name, table in tables.items() for s in _of_table(release.tables[name], table)]
    return found + [Statistic(size, f"count({name})", name, Kind.TOTAL) for name, size in set_sizes.items()]


def _of_table(record_set: RecordSet, table: Table) -> Iterator[Statistic]:
    name = record_set.name
    yield Statistic(table.rows, f"count({name})", name, Kind.TOTAL)
    groups = [c for c in dict.fromkeys([record_set.splits.group, *record_set.references]) if c and c in table.cells]
    for column, cells in table.cells.items():
        is_plain = column.isidentifier() and not keyword.iskeyword(column)
        whole = f"{name}.{column}" if is_plain else f"{name}[{json.dumps(column)}]"
        bare = column if is_plain else f"col({json.dumps(column)})"
        counts = cells.counts()
        if cells.type == "integer":
            yield Statistic(sum(value * n for value, n in counts.items()), f"sum({whole})", name, Kind.SUM, hash(whole))
        if cells.type == "text" and len(counts) < table.rows:
            yield Statistic(len(counts), f"distinct({whole})", name, Kind.DISTINCT, hash(frozenset(counts)))
        conditions = {f"missing({bare})": cells.missing()} if None in cells.values else {}
        if 1 < len(counts) <= _MOST_CATEGORIES and cells.type in ("text", "boolean", "integer", "float"):
            for value in counts:
                condition = f"{bare} == {json.dumps(value, ensure_ascii=False)}"
                if cells.type == "boolean":
                    condition = bare if value else f"not {bare}"
                if not re.search("[{}]", condition):
                    conditions[condition] = cells.mask(lambda other, value=value: other == value)  # type: ignore[misc]
        for condition, rows in conditions.items():
            kind = Kind.SPLIT if column == record_set.splits.by else Kind.SUBSET
            subset, identity = f"{name}.where({condition})", hash(rows.tobytes())
            yield Statistic(int(rows.sum()), f"count({subset})", name, kind, identity)
            for group in (g for g in groups if g.isidentifier()):
                members = len(table.cells[group].take(rows).counts())
                yield Statistic(members, f"distinct({subset}.{group})", name, Kind.DISTINCT, identity)
