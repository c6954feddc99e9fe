"""Which columns of a table are about a person, by their headers, their values and the columns beside them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from forcebody_meta.core.person_names import has_given_name, may_be_full_name, may_be_name
from forcebody_meta.core.personal_fields import ROLES, Personal, column_kind, header_words

from .tables import queries
from .tables.lookups import items_of
from .tables.table import Table

_SAMPLED_VALUES = 300
_GIVEN_NAME_SHARE = 0.3  # of the different values. Among cities, such as Sofia, it is a few in a hundred
_NAME_SHARE = 0.6
_TYPES = ("text", "integer", "float", "date", "datetime")
_NAME_HEADER = re.compile(
    rf"^((full|family|real|display|nick|{ROLES}) ?)?(names?|nom|nombre)$|\b({ROLES}) ?(full ?)?names?$"
)
_ROLE_HEADER = re.compile(rf"({ROLES})")
_ONLY_OF_PEOPLE = re.compile(r"\b(sex|gender|age|e ?mail|bmi|handedness|ethnicity)\b")
_TABLE_OF_PEOPLE = re.compile(r"\b(patient|participant|volunteer|respondent|person|student|employee)s?\b|\bpeople\b")
_CREDITED = re.compile(r"\b(author|creator|contributor|artist|editor)s?\b")


class PersonalColumn(NamedTuple):
    kind: Personal
    row: int | None  # the first that gives something away. None if the column is only to be hidden


_FOUND: WeakKeyDictionary[Table, dict[str, PersonalColumn]] = WeakKeyDictionary()  # it is asked for each column


def personal_columns(table: Table) -> dict[str, PersonalColumn]:
    """By name, which is dotted for a part of a struct. Only columns with a suspect header are read."""
    if table not in _FOUND:
        _FOUND[table] = _personal_columns(table)
    return _FOUND[table]


def _personal_columns(table: Table) -> dict[str, PersonalColumn]:
    suspects = [name for name in _leaf_names(table) if is_suspect_header(name)]
    if not suspects:
        return {}

    def find() -> list[tuple[str, str, int | None]]:
        verdicts = ((name, _verdict(table, name)) for name in suspects)
        return [(name, verdict.kind.name, verdict.row) for name, verdict in verdicts if verdict]

    answer = table.answers.plain(("personal columns", suspects), find)
    return {name: PersonalColumn(Personal[kind], row) for name, kind, row in answer}


def is_suspect_header(header: str) -> bool:
    key = header_words(header.rpartition(".")[2])
    return bool(column_kind(header) or _NAME_HEADER.search(key) or _ROLE_HEADER.fullmatch(key))


def sampled_values(table: Table, name: str, most: int) -> dict[object, int]:
    """The first different values, each with its first row. Of a column of lists, with row 0."""
    items, is_per_row = _items(table, name)
    rows = queries.first_rows(items, name, pa.Array.is_valid, most)
    return rows if is_per_row else dict.fromkeys(rows, 0)


def _items(table: Table, name: str) -> tuple[Table, bool]:
    return (table, True) if name in table.flat else items_of(table, name)


def _leaf_names(table: Table) -> Iterator[str]:
    for column in table.columns.values():
        yield from (part.name for part in (column, *column.descendants()) if part.type in _TYPES)


def _verdict(table: Table, name: str) -> PersonalColumn | None:
    kind = column_kind(name)
    if kind is None:
        return _names_by_evidence(table, name)
    items, is_per_row = _items(table, name)
    if rows := queries.first_rows(items, name, queries.python_test(kind.is_in), 1):
        return PersonalColumn(kind, min(rows.values()) if is_per_row else 0)
    return PersonalColumn(kind, None) if kind is Personal.IDENTIFIER else None


def _names_by_evidence(table: Table, name: str) -> PersonalColumn | None:
    """A `name` may be a molecule's, a city's or a function's, and a `subject` a code or a field of study."""
    parent, _, key = name.rpartition(".")
    if _CREDITED.search(header_words(parent)):
        return None
    rows = {value: row for value, row in sampled_values(table, name, _SAMPLED_VALUES).items() if isinstance(value, str)}
    if parent and len(rows) < 2:  # an argument in one record of free-form JSON
        return None

    def first_of(test: Callable[[str], bool], share: float) -> PersonalColumn | None:
        passing = [row for value, row in rows.items() if test(value)]
        return PersonalColumn(Personal.NAME, min(passing)) if passing and len(passing) >= share * len(rows) else None

    by_value = first_of(lambda value: may_be_full_name(value) and has_given_name(value), _GIVEN_NAME_SHARE)
    if by_value or not _NAME_HEADER.search(header_words(key)):
        return by_value
    beside = [other for other in _leaf_names(table) if other.rpartition(".")[0] == parent and other != name]
    about = header_words(parent or table.label.rpartition("/")[2])
    if _TABLE_OF_PEOPLE.search(about) or Personal.BIRTH_DATE in map(column_kind, beside):
        return first_of(may_be_name, _NAME_SHARE)
    if any(_ONLY_OF_PEOPLE.search(header_words(other)) or column_kind(other) is Personal.PHONE for other in beside):
        return first_of(may_be_full_name, _NAME_SHARE) or first_of(has_given_name, _GIVEN_NAME_SHARE)
    return first_of(has_given_name, _NAME_SHARE) if len(rows) > 2 else None
