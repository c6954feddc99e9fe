"""What `where` takes for a column: a function, a collection of values, or one value."""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.table import Table

_PYTHON_TYPES = {"text": str, "integer": int, "boolean": bool}
_TEMPORAL = ("date", "datetime", "time")


def _choices(condition: object) -> list[Any]:
    if isinstance(condition, np.ndarray):
        return list(condition.ravel())
    return list(condition) if isinstance(condition, list | tuple | set | frozenset | range) else [condition]


def as_test(condition: object) -> Callable[[Any], bool]:
    if callable(condition):
        return lambda value: value is not None and bool(condition(value))
    return _choices(condition).__contains__


def rows_that_meet(table: Table, name: str, condition: object) -> np.ndarray:
    """A mask. A function is given each value as records have it."""
    kind = table.columns[name].type
    if callable(condition):
        as_loaded = str if kind in _TEMPORAL else _unchanged
        return queries.mask(table, name, queries.python_test(lambda value: condition(as_loaded(value))))
    choices = _choices(condition)
    is_among = _among([choice for choice in choices if choice is not None], kind, table.schema.field(name).type)
    if all(choice is not None for choice in choices):
        return queries.mask(table, name, is_among)
    return queries.mask(table, name, lambda array: pc.or_kleene(missing_in(array), is_among(array)))


def _among(choices: list[Any], kind: str, arrow_type: pa.DataType) -> queries.Test:
    if kind in _TEMPORAL:
        moments = set(map(_moment, choices))
        return queries.python_test(lambda value: _moment(value) in moments or str(value) in moments)
    if all(type(choice) is _PYTHON_TYPES.get(kind) for choice in choices):
        try:
            known = pa.array(choices, arrow_type)
            return lambda array: pc.is_in(array, known)
        except (pa.ArrowException, OverflowError):
            pass  # such as an integer that the column is too narrow for
    return queries.python_test(choices.__contains__)


def _moment(value: object) -> object:
    """One form for a day and its midnight, however they are given. Text with nanoseconds stays text."""
    if isinstance(value, np.datetime64):
        value = str(value.astype("datetime64[us]"))
    if isinstance(value, str) and len(value.partition(".")[2].partition("+")[0]) <= 6:
        for parse in (datetime.fromisoformat, time.fromisoformat):
            try:
                return parse(value)
            except ValueError:
                continue
    return datetime.combine(value, time()) if type(value) is date else value


def _unchanged(value: object) -> object:
    return value
