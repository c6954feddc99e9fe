"""Evaluates an expression by walking its syntax tree. Only the nodes named here run; nothing is ever `eval`ed."""

import ast
import inspect
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.text import markdown_table, spelling, suggest
from forcebody_meta.data.tables import queries
from forcebody_meta.storage.paths import matching

from .columns import Parts, Rows, Values, blanks, computed, equal_to, is_among, is_first_of_its_value, truths
from .functions import FUNCTIONS, commonest_first, label
from .values import AlreadyReported, FigureError, View, printed

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FROM_ISO = {"date": date.fromisoformat, "datetime": datetime.fromisoformat, "time": time.fromisoformat}
SPECIAL_FORMS = ("files", "table", "col", "missing")
_SUBJECT = "rows"
_LARGEST = 10**60


class Evaluator:
    def __init__(self, names: Mapping[str, Any], figures: Mapping[str, str], all_files: Rows) -> None:
        """A name whose value is None stands for a table that could not be read."""
        self.names = {"true": True, "false": False, **names}
        self.figures, self.all_files = figures, all_files
        self.doubts: list[tuple[str, str]] = []  # message and fix, for the caller to drain
        self._results: dict[str, Any] = {}
        self._underway: list[str] = []

    def evaluate(self, expression: str) -> Any:
        if len(expression) > limits.EXPRESSION_CHARACTERS:
            raise FigureError(
                f"It is longer than {limits.EXPRESSION_CHARACTERS:,} characters.", "Name its parts under `figures`."
            )
        if expression not in self._results:
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(f"({expression}\n)", mode="eval")
                self._results[expression] = self._value(tree.body, None)
            except SyntaxError as error:
                raise FigureError(f"It cannot be parsed: {error.msg}.") from None
            except (RecursionError, MemoryError):
                raise FigureError("It is nested too deeply.") from None
            except (TypeError, ValueError, ArithmeticError) as error:
                raise FigureError(f"It cannot be computed: {error}.") from None
        return self._results[expression]

    def rows_where(self, condition: str, rows: Rows) -> np.ndarray:
        """For each row, whether a condition on its columns is true."""
        self.names[_SUBJECT] = rows
        chosen = self.evaluate(f"{_SUBJECT}.where({condition}\n)")
        if not isinstance(chosen, Rows) or chosen.selected is None:
            raise FigureError("A condition is needed here.", "Compare, as in `take < 5`.")
        if self.doubts:
            raise FigureError(*self.doubts[0])
        mask = np.zeros(len(rows), bool)
        mask[chosen.selected] = True
        return mask

    def figure(self, name: str) -> Any:
        if name in self._underway:
            raise FigureError(f"`{name}` is defined in terms of itself.")
        self._underway.append(name)
        try:
            return self.evaluate(self.figures[name])
        finally:
            self._underway.pop()

    def _value(self, node: ast.expr, rows: Rows | None) -> Any:
        """Inside `where` and `table`, `rows` is the table whose columns bare names stand for."""
        match node:
            case ast.Constant(value=str() | int() | float() as value):
                return value
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._value(item, rows) for item in items]
            case ast.Name(id=name):
                return self._named(name, rows)
            case (
                ast.Attribute(value=owner, attr=name) | ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))
            ):
                return _member(self._value(owner, rows), name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _combined(_neither, [self._value(operand, rows)])
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _calculated(operator.sub, 0, self._value(operand, rows))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _calculated(_ARITHMETIC[type(op)], self._value(left, rows), self._value(right, rows))
            case ast.BoolOp(op=op, values=parts):
                return _combined(
                    np.all if isinstance(op, ast.And) else np.any, [self._value(part, rows) for part in parts]
                )
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self._value(side, rows) for side in (left, *others)]
                return _combined(np.all, [self._compared(op, *sides[i : i + 2]) for i, op in enumerate(ops)])
            case ast.Call(
                func=ast.Attribute(value=owner, attr="where" | "per" as method), args=[argument], keywords=[]
            ):
                return self._narrowed(self._value(owner, rows), method, argument)
            case ast.Call(func=ast.Name(id="table"), args=[owner, group], keywords=columns):
                return self._table(self._value(owner, rows), group, columns)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._called(name, [self._value(argument, rows) for argument in arguments], rows)
        raise FigureError(f"`{ast.unparse(node)}` is not part of the expression language.")

    def _named(self, name: str, rows: Rows | None) -> Any:
        if rows is not None and name in rows.names:
            return rows.column(name)
        if name in self.figures:
            try:
                return self.figure(name)
            except FigureError:
                if self._underway:
                    raise
                raise AlreadyReported from None
        if name not in self.names:
            if rows is not None and spelling(name, rows.names):
                return rows.column(name)
            what = f"no column of `{rows.name}`" if rows is not None else "no table, file set or figure"
            known = [*(rows.names if rows is not None else ()), *self.names, *self.figures]
            raise FigureError(f"`{name}` is {what}.", suggest(name, known))
        if self.names[name] is None:
            raise AlreadyReported
        return self.names[name]

    def _compared(self, op: ast.cmpop, left: Any, right: Any) -> Any:
        if isinstance(op, ast.In | ast.NotIn):
            return self._contained(left, right, isinstance(op, ast.In))
        if type(op) not in _COMPARISONS:
            raise FigureError("`is` is not part of the expression language.", "Use `==`, or `missing(column)`.")
        exact, compare = isinstance(op, ast.Eq | ast.NotEq), _COMPARISONS[type(op)]
        sides = self._like(right, left, exact), self._like(left, right, exact)
        return _condition(_each(compare.__name__, compare, sides, pa.bool_()))

    def _contained(self, left: Any, right: Any, is_wanted: bool) -> Any:
        if isinstance(right, list):
            choices = [self._like(left, item) for item in right]
            among = set(choices)
            return _condition(_each(f"{is_wanted} {choices}", lambda v: (v in among) == is_wanted, [left], pa.bool_()))
        if not isinstance(right, Values):
            raise FigureError("`in` needs a list or a column on its right.")
        if not isinstance(left, Values):
            return _each("in", lambda value: bool(equal_to(right, value).any()) == is_wanted, [left], pa.bool_())
        found = (is_among(left, right) == is_wanted) & ~blanks(left).truth()
        return replace(truths(found), is_per_row=left.is_per_row)

    def _like(self, column: Any, value: Any, exact: bool = True) -> Any:
        """A literal in the column's type. A category that the whole column lacks is probably a slip."""
        if not isinstance(column, Values) or isinstance(value, View):
            return value
        if column.type in _FROM_ISO and isinstance(value, str):
            return _FROM_ISO[column.type](value)
        whole = column.in_all_rows()
        if (column.type == "text") != isinstance(value, str) and whole.ask(queries.present):
            raise FigureError(f"The column holds {column.type}, and is compared with {value!r}.", "Mind the quotes.")
        if exact and isinstance(value, str) and not equal_to(whole, value).any():
            self.doubts.append((f"{value!r} never occurs in that column.", suggest(value, whole.first_values())))
        return value

    def _per_row(self, node: ast.expr, rows: Rows, needed_by: str) -> Values:
        column = self._value(node, rows)
        if not isinstance(column, Values) or len(column) != len(rows) or not column.is_per_row:
            raise FigureError(
                f"{needed_by} needs a column of `{rows.name}` with one value a row, or a condition on one."
            )
        return column

    def _narrowed(self, rows: Any, method: str, argument: ast.expr) -> Rows:
        if not isinstance(rows, Rows):
            raise FigureError(f"`.{method}` follows a table, not a column or a number.")
        column = self._per_row(argument, rows, f"`.{method}`")
        return rows.where(_condition(column).truth() if method == "where" else is_first_of_its_value(column))

    def _table(self, rows: Any, group: ast.expr, columns: list[ast.keyword]) -> str:
        if not isinstance(rows, Rows) or not all(column.arg for column in columns):
            raise FigureError("`table` needs rows and a column to group them by.")
        by, body = self._per_row(group, rows, "`table`"), []
        for value, number in commonest_first(by):
            members = rows.where(equal_to(by, value))
            cells = [printed(self._value(column.value, members)) for column in columns]
            body.append([label(value), *(cells or [printed(number)])])
        headings = [ast.unparse(group), *([str(column.arg) for column in columns] or ["rows"])]
        return markdown_table([(h[0].upper() + h[1:]).replace("_", " ") for h in headings], body)

    def _called(self, name: str, arguments: list[Any], rows: Rows | None) -> Any:
        match name, arguments:
            case "count", [] if rows is not None:
                return len(rows)
            case "col", [str(header)] if rows is not None:
                return rows.column(header)
            case "missing", [Values() as column]:
                return blanks(column)
            case "files", []:
                return self.all_files
            case "files", [str(pattern)]:
                files = self.all_files.read("path")
                found = matching([pattern], (path for (path,) in files.tuples(["path"])))
                return self.all_files.where(queries.mask(files, "path", queries.text_among(found)))
        if name not in FUNCTIONS:
            known = name in SPECIAL_FORMS
            message = f"`{name}` cannot be used like this." if known else f"`{name}` is no function."
            raise FigureError(message, "" if known else suggest(name, [*FUNCTIONS, *SPECIAL_FORMS]))
        try:
            inspect.signature(FUNCTIONS[name]).bind(*arguments)
        except TypeError as error:
            raise FigureError(f"`{name}`: {error}.") from None
        return FUNCTIONS[name](*arguments)


def _member(owner: Any, name: str) -> Any:
    if isinstance(owner, Rows):
        return owner.column(name)
    if isinstance(owner, Parts):
        return owner.rows.column(f"{owner.name}.{name}")
    if isinstance(owner, dict) and name in owner:
        return owner[name]
    raise FigureError(f"There is no `{name}` here.", suggest(name, owner) if isinstance(owner, dict) else "")


def _calculated(apply: Callable[[Any, Any], Any], *operands: Any) -> Any:
    def checked(left: Any, right: Any) -> Any:
        left, right = (float(side) if isinstance(side, Decimal) else side for side in (left, right))
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            raise FigureError("Arithmetic needs numbers.", "Wrap rows in `count`.")
        if max(abs(left), abs(right)) > _LARGEST:
            raise FigureError("A number is too large.")
        return apply(left, right)

    are_whole = all(o.type in ("integer", "boolean") if isinstance(o, Values) else isinstance(o, int) for o in operands)
    return _each(
        apply.__name__, checked, operands, pa.int64() if are_whole and apply != operator.truediv else pa.float64()
    )


def _each(how: str, apply: Callable[..., Any], operands: Sequence[Any], kind: Any) -> Any:
    """Applies a function once, or row by row where an operand is a column."""
    if any(isinstance(operand, Rows | Parts) for operand in operands):
        raise FigureError("Rows cannot be compared or added.", "Wrap them in `count`.")
    has_column = any(isinstance(operand, Values) for operand in operands)
    return computed(how, apply, operands, kind) if has_column else apply(*operands)


def _condition(value: Any) -> Any:
    """True or false, for one value or each row. A missing value counts as false."""
    if isinstance(value, Values) and value.type == "boolean":
        return replace(truths(value.truth()), is_per_row=value.is_per_row)
    if not isinstance(value, bool):
        raise FigureError("A condition is needed here.", 'Compare, as in `sex == "female"`.')
    return value


def _combined(combine: Callable[..., Any], conditions: list[Any]) -> Any:
    """`combine` takes the conditions as one array, with a row for each."""
    conditions = [_condition(condition) for condition in conditions]
    columns = [condition for condition in conditions if isinstance(condition, Values)]
    if not columns:
        return bool(combine(conditions, axis=0))
    masks = np.broadcast_arrays(*(c.truth() if isinstance(c, Values) else c for c in conditions))
    return replace(truths(combine(masks, axis=0)), is_per_row=all(column.is_per_row for column in columns))


def _neither(conditions: Any, axis: int) -> Any:
    return ~np.any(conditions, axis=axis)
