"""The functions of the expression language. Their docstrings are the reference in docs/figures.md."""

import math
from collections.abc import Callable
from typing import Any

from forcebody_meta.core.text import counted, in_words
from forcebody_meta.data.tables import queries

from .columns import ArrayField, Rows, Values
from .values import Cell, FigureError, Size, printed

_MOST_TALLIED = 10_000


def _column(value: Any) -> Values:
    if isinstance(value, ArrayField):
        fix = f"Take `min`, `max`, `mean`, `sum`, `count` or `valid` of it, or use a column such as `{value.name}.max`."
        raise FigureError(f"`{value.name}` is an array in each file, and a column is needed here.", fix)
    if not isinstance(value, Values):
        raise FigureError("A column is needed here.", "Name one, as in `trials.mass_kg`.")
    return value


def _present(column: Any, needed: int = 1) -> int:
    number = _column(column).ask(queries.present)
    if number < needed:
        raise FigureError(f"This needs at least {counted(needed, 'value')}, and these rows have {number}.")
    return number


def _numbers(column: Any, needed: int = 1) -> int:
    """How many it has."""
    number = _present(column, needed)
    if number and column.type not in ("integer", "float", "boolean", "decimal"):
        raise FigureError(f"The column holds {column.type}, not numbers.", "See whether a stray cell made it text.")
    column.require_sound()
    return number


def count(rows: Any) -> int:
    """The number of rows or files, of a column's values that are not missing, or of an array field's valid ones."""
    if isinstance(rows, ArrayField):
        return int(total(rows.each("count")))
    return len(rows) if isinstance(rows, Rows) else _present(rows, 0)


def distinct(column: Any) -> int:
    """The number of different values."""
    return _column(column).ask(queries.distinct)


def total(column: Any) -> float:
    """The sum. True counts as 1."""
    column = column.each("sum") if isinstance(column, ArrayField) else column
    _numbers(column, 0)
    return column.ask(queries.total)


def mean(column: Any) -> float:
    """The arithmetic mean."""
    if isinstance(column, ArrayField):
        _present(column.each("mean"))
        return total(column) / count(column)
    number = _numbers(column)
    return total(column) / number


def sd(column: Any) -> float:
    """The sample standard deviation."""
    number = _numbers(column, 2)
    return math.sqrt(column.ask(queries.squared_deviations, mean(column)) / (number - 1))


def median(column: Any) -> float:
    """The middle value."""
    return percentile(column, 50)


def percentile(column: Any, percent: float) -> float:
    """The value below which that percentage lies, interpolated."""
    _numbers(column)
    return column.ask(queries.quantiles, [percent / 100])[0]


def least(column: Any) -> Any:
    """The least value."""
    column = column.each("min") if isinstance(column, ArrayField) else column
    _present(column)
    column.require_sound()
    value = column.ask(queries.extremes)[0]
    return Cell(value) if isinstance(value, str) else value


def greatest(column: Any) -> Any:
    """The greatest value."""
    column = column.each("max") if isinstance(column, ArrayField) else column
    _present(column)
    column.require_sound()
    value = column.ask(queries.extremes)[1]
    return Cell(value) if isinstance(value, str) else value


def share(part: Any, whole: Any) -> float:
    """One count over another. Each is rows or a number."""
    above, below = (value if isinstance(value, int | float) else count(value) for value in (part, whole))
    if not below:
        raise FigureError("This is a share of nothing.")
    return above / below


def valid(column: Any) -> float:
    """The share of an array field's values that are finite and not masked, or of a column's that are not missing."""
    return share(count(column), total(column.each("size")) if isinstance(column, ArrayField) else len(_column(column)))


def commonest_first(column: Any) -> list[tuple[Any, int]]:
    return sorted(_column(column).ask(queries.tally).items(), key=lambda pair: (-pair[1], pair[0]))


def label(value: Any) -> str:
    return printed(as_cell(value))


def as_cell(value: Any) -> Cell:
    return Cell(f"{value:g}" if isinstance(value, float) else value)


def tally(column: Any) -> str:
    """Each value with its count, the commonest first: `running (12) and walking (7)`."""
    return in_words(f"{label(value)} ({n:,})" for value, n in commonest_first(column)) or "none"


def names(column: Any) -> str:
    """The different values, sorted, as a list in words."""
    return in_words(map(label, sorted(_column(column).ask(queries.tally), key=_alphabetical))) or "none"


def _alphabetical(value: Any) -> Any:
    return (value.casefold(), value) if isinstance(value, str) else value


def top(column: Any) -> str:
    """The commonest value."""
    _present(column)
    if column.ask(queries.counts, _MOST_TALLIED) is not None:
        return as_cell(commonest_first(column)[0][0])
    [group] = queries.groups(column.table, column.name, most=1, commonest=True)
    return as_cell(column.table.take([group.first], [column.name])[0][0])


def size(files: Any) -> Size:
    """The bytes in a file set, or in `files(...)`, printed with a unit."""
    if not isinstance(files, Rows) or not {"path", "size"} <= set(files.names):
        raise FigureError("`size` needs a set of files.", 'Try `size(files("*.csv"))`.')
    return Size(total(files.column("size")))


def fields(files: Any) -> int:
    """The number of fields in an array set, or of columns in a table."""
    if not isinstance(files, Rows):
        raise FigureError("`fields` needs an array set or a table.")
    return len(files.names) if files.fields is None else files.fields


def rounded(number: float) -> int:
    """The nearest integer."""
    return round(number)


def formatted(number: float, spec: str) -> str:
    """A number as text, for a cell of `table`: `format(x, ".1f")`."""
    return printed(number, spec)


def plural(number: int, one: str, many: str = "") -> str:
    """A count with its noun: `1 subject`, `4 subjects`."""
    return f"{printed(number)} {one if number == 1 else many or one + 's'}"


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "count": count,
    "distinct": distinct,
    "sum": total,
    "mean": mean,
    "sd": sd,
    "median": median,
    "percentile": percentile,
    "min": least,
    "max": greatest,
    "share": share,
    "valid": valid,
    "tally": tally,
    "names": names,
    "top": top,
    "size": size,
    "fields": fields,
    "round": rounded,
    "format": formatted,
    "plural": plural,
}
