"""Rows and columns in an expression. Both are views of a table, which is read only when a figure is worked out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.text import spelling, suggest
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.answers import Answers
from forcebody_meta.data.tables.columns import by_value, missing_in
from forcebody_meta.data.tables.lookups import items_of
from forcebody_meta.data.tables.table import Table, aligned, sliced, tuples_of

from .values import FigureError, View

PER_FILE = ("min", "max", "mean", "valid", "count", "sum", "size")  # the columns that an array field gives
_RESULT = "result"
_MOST_SUGGESTED_FROM = 500


@dataclass(frozen=True, eq=False)
class Values(View):
    """A column of some rows, or the items of its lists."""

    table: Table
    name: str
    whole: Table | None = None  # the same column in all rows; None for a computed one
    is_per_row: bool = True
    guards: tuple[Callable[[], None], ...] = ()  # raise FigureError if its numbers cannot be summed up

    def __len__(self) -> int:
        return self.table.rows

    @property
    def type(self) -> str:
        return self.table.columns[self.name].type

    def require_sound(self) -> None:
        for guard in self.guards:
            guard()

    def ask(self, query: Callable[..., Any], *arguments: Any) -> Any:
        return query(self.table, self.name, *arguments)

    def mask(self, how: object, test: queries.Test) -> np.ndarray:
        """`how` says all that the test depends on, so that the answer can be remembered."""
        return _remembered(self.table.answers, ("mask", self.name, how), lambda: self.ask(queries.mask, test))

    def truth(self) -> np.ndarray:
        return self.mask("truth", lambda array: array)

    def in_all_rows(self) -> "Values":
        return Values(self.whole or self.table, self.name)

    def first_values(self) -> list[Any]:
        return list(self.ask(queries.first_rows, lambda array: array.is_valid(), _MOST_SUGGESTED_FROM))


@dataclass(frozen=True, eq=False)
class Rows(View):
    """Some rows of a table, or some files of a set."""

    name: str
    names: list[str]  # with the dotted ones of nested columns
    read: Callable[[str], Table]  # a table of all the rows that has this column
    total: int
    fields: int | None = None  # of an array set
    selected: np.ndarray | None = None  # None for all
    arrays: frozenset[str] = frozenset()  # the names that stand for array fields
    guard: "Callable[[Values, np.ndarray | None], None] | None" = None  # is given a column and the selected rows

    def __len__(self) -> int:
        return self.total if self.selected is None else len(self.selected)

    def column(self, name: str) -> "Values | Parts":
        if (spelt := spelling(name, self.names)) is None:
            raise FigureError(f"`{self.name}` has no column `{name}`.", suggest(name, self.names))
        if spelt in self.arrays:
            return ArrayField(self, spelt)
        whole = self.read(spelt)
        table = whole if self.selected is None else whole.at(self.selected)
        if spelt in table.flat:
            return self._guarded(Values(table, spelt, whole))
        items, is_per_row = items_of(table, spelt)
        if items.columns[spelt].type == "struct":
            return Parts(self, spelt)
        if spelt not in items.flat:
            raise FigureError(f"`{spelt}` is {items.columns[spelt].type}, which no figure can be made of.")
        return self._guarded(Values(items, spelt, items_of(whole, spelt)[0], is_per_row))

    def _guarded(self, column: Values) -> Values:
        return replace(column, guards=(partial(self.guard, column, self.selected),)) if self.guard else column

    def where(self, mask: np.ndarray) -> "Rows":
        rows = np.flatnonzero(mask)
        return replace(self, selected=rows if self.selected is None else self.selected[rows])


@dataclass(frozen=True, eq=False)
class Parts(View):
    """A nested column, on the way to one of its parts."""

    rows: Rows
    name: str


def table_rows(name: str, table: Table) -> Rows:
    names = [own.name for column in table.columns.values() for own in (column, *column.descendants())]
    return Rows(name, names, lambda _: table, table.rows, len(table.names))


class ArrayField(Parts):
    """All the valid values of a field in some files. Its parts are figures of each file."""

    def each(self, part: str) -> Any:
        return self.rows.column(f"{self.name}.{part}")


def truths(mask: np.ndarray) -> Values:
    table = Table.of("", {_RESULT: pa.array(mask, pa.bool_())})
    return Values(table, _RESULT)


def blanks(column: Values) -> Values:
    return replace(truths(column.mask("missing", missing_in)), is_per_row=column.is_per_row)


def computed(how: str, apply: Callable[..., Any], operands: Sequence[Any], kind: Any) -> Values:
    """Applies a function row by row. At least one operand is a column, and a missing value gives a missing result."""
    columns = [operand for operand in operands if isinstance(operand, Values)]
    if len(set(map(len, columns))) > 1:
        raise FigureError("The columns are of different rows.")

    def of_row(*cells: Any) -> Any:
        if any(cell is None or cell != cell for cell in cells):
            return None
        own = iter(cells)
        return apply(*(next(own) if isinstance(operand, Values) else operand for operand in operands))

    def of_arrays(arrays: list[Any]) -> Iterator[Any]:
        if len(arrays) == 1:
            yield by_value(of_row, kind)(arrays[0])
            return
        names = list(map(str, range(len(arrays))))
        for part in sliced([pa.record_batch(arrays, names)], len(names)):
            yield pa.array([of_row(*row) for row in tuples_of(part, names)], kind)

    def batches() -> Iterator[Any]:
        for arrays in aligned([column.table.arrays(column.name) for column in columns]):
            yield from (pa.record_batch({_RESULT: result}) for result in of_arrays(arrays))

    spelt = [("column", operand.name) if isinstance(operand, Values) else operand for operand in operands]
    answers = columns[0].table.answers.derived(how, spelt, also=[column.table.answers for column in columns[1:]])
    table = replace(
        Table.streamed("", pa.schema({_RESULT: kind}), batches), known_rows=len(columns[0]), answers=answers
    )
    guards = () if kind == pa.bool_() else tuple(guard for column in columns for guard in column.guards)
    return Values(table, _RESULT, is_per_row=all(column.is_per_row for column in columns), guards=guards)


def _remembered(answers: Answers, question: object, find: Callable[[], np.ndarray]) -> np.ndarray:
    return answers.arrow(question, lambda: pa.table({"": find()})).column(0).to_numpy()


def is_among(column: Values, others: Values) -> np.ndarray:
    answers, question = column.table.answers.derived(also=[others.table.answers]), ("among", column.name, others.name)
    return _remembered(answers, question, lambda: column.ask(queries.matches, others.table, others.name) >= 0)


def is_first_of_its_value(column: Values) -> np.ndarray:
    answers, question = column.table.answers, ("first of its value", column.name)
    return _remembered(answers, question, lambda: column.ask(queries.matches, column.table) == np.arange(len(column)))


def equal_to(column: Values, value: Any) -> np.ndarray:
    return column.mask(("equal to", value), queries.python_test(lambda other: other == value))
