"""The counts that prose is likely to state, each with the expression that gives it."""

import json
import keyword
import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

from forcebody_meta.core.model import RecordSet, Release
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.table import Table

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
    named = dict.fromkeys([record_set.splits.group, *record_set.references])
    groups = [group for group in named if group and group in table.flat and group.isidentifier()]
    for column, own in table.flat.items():
        is_plain = column.isidentifier() and not keyword.iskeyword(column)
        whole = f"{name}.{column}" if is_plain else f"{name}[{json.dumps(column)}]"
        bare = column if is_plain else f"col({json.dumps(column)})"
        counts = queries.counts(table, column, _MOST_CATEGORIES)
        if own.type == "integer":
            yield Statistic(int(queries.total(table, column)), f"sum({whole})", name, Kind.SUM, hash(whole))
        if own.type == "text" and (values := queries.distinct(table, column)) < table.rows:
            yield Statistic(values, f"distinct({whole})", name, Kind.DISTINCT, hash(frozenset(counts or [whole])))
        conditions: dict[str, queries.Test] = {}
        if queries.present(table, column) < table.rows:
            conditions[f"missing({bare})"] = missing_in
        if counts and len(counts) > 1 and own.type in ("text", "boolean", "integer", "float"):
            for value in counts:
                condition = f"{bare} == {json.dumps(value, ensure_ascii=False)}"
                if own.type == "boolean":
                    condition = bare if value else f"not {bare}"
                if not re.search("[{}]", condition):
                    conditions[condition] = queries.python_test(partial(operator.eq, value))
        for condition, test in conditions.items():
            kind = Kind.SPLIT if column == record_set.splits.by else Kind.SUBSET
            rows = queries.mask(table, column, test)
            subset, identity = f"{name}.where({condition})", hash(rows.tobytes())
            yield Statistic(int(rows.sum()), f"count({subset})", name, kind, identity)
            for group in groups:
                members = queries.distinct(table.where(rows), group)
                yield Statistic(members, f"distinct({subset}.{group})", name, Kind.DISTINCT, identity)
