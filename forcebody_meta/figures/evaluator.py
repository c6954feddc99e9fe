"""Evaluates an expression by walking its syntax tree. Only the nodes named here run; nothing is ever `eval`ed."""

import ast
import inspect
import operator
import warnings
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import numpy as np

from .. import limits
from ..store.paths import matching
from ..tables.table import Cells
from ..text import markdown_table, spelling, suggest
from .functions import FUNCTIONS, commonest_first, label
from .values import AlreadyReported, FigureError, Rows, printed

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
SPECIAL_FORMS = ("files", "table", "col", "missing")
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
                return _each(operator.not_, _condition(self._value(operand, rows)))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _each(_arithmetic(operator.sub), 0, self._value(operand, rows))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _each(_arithmetic(_ARITHMETIC[type(op)]), self._value(left, rows), self._value(right, rows))
            case ast.BoolOp(op=op, values=parts):
                return _combined([self._value(part, rows) for part in parts], isinstance(op, ast.And))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self._value(side, rows) for side in (left, *others)]
                return _combined([self._compared(op, *sides[i : i + 2]) for i, op in enumerate(ops)], True)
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
            if not isinstance(right, list | Cells):
                raise FigureError("`in` needs a list or a column on its right.")
            choices = set(right.counts()) if isinstance(right, Cells) else {self._like(left, item) for item in right}
            return _condition(_each(lambda value: (value in choices) == isinstance(op, ast.In), left))
        if type(op) not in _COMPARISONS:
            raise FigureError("`is` is not part of the expression language.", "Use `==`, or `missing(column)`.")
        exact = isinstance(op, ast.Eq | ast.NotEq)
        return _condition(_each(_COMPARISONS[type(op)], self._like(right, left, exact), self._like(left, right, exact)))

    def _like(self, column: Any, value: Any, exact: bool = True) -> Any:
        """A literal in the column's type. A category that the whole column lacks is probably a slip."""
        if not isinstance(column, Cells) or isinstance(value, Cells):
            return value
        sample = next((v for v in column.values if v is not None), None)
        if isinstance(sample, date) and isinstance(value, str):
            return type(sample).fromisoformat(value)
        if sample is not None and isinstance(sample, str) != isinstance(value, str):
            raise FigureError(f"The column holds {column.type}, and is compared with {value!r}.", "Mind the quotes.")
        if exact and isinstance(value, str) and value not in column.values:
            self.doubts.append(
                (f"{value!r} never occurs in that column.", suggest(value, filter(None, column.values[:500])))
            )
        return value

    def _narrowed(self, rows: Any, method: str, argument: ast.expr) -> Rows:
        if not isinstance(rows, Rows):
            raise FigureError(f"`.{method}` follows a table, not a column or a number.")
        column = self._value(argument, rows)
        if not isinstance(column, Cells) or len(column) != len(rows):
            raise FigureError(f"`.{method}` needs a column of `{rows.name}`, or a condition on one.")
        if method == "where":
            return rows.take(_condition(column).mask(bool))
        firsts = np.sort(np.unique(column.identities(), return_index=True)[1])
        return rows.take(firsts[~column.missing()[firsts]])

    def _table(self, rows: Any, group: ast.expr, columns: list[ast.keyword]) -> str:
        by = self._value(group, rows) if isinstance(rows, Rows) else None
        if not isinstance(by, Cells) or not all(column.arg for column in columns):
            raise FigureError("`table` needs rows and a column to group them by.")
        body = []
        for value, number in commonest_first(by):
            members = rows.take(by.mask(lambda other, value=value: other == value))  # type: ignore[misc]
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
            case "missing", [Cells() as column]:
                return Cells(column.codes, [value is None for value in column.values], "boolean")
            case "files", []:
                return self.all_files
            case "files", [str(pattern)]:
                paths = self.all_files.column("path")
                return self.all_files.take(paths.mask(set(matching([pattern], paths.values)).__contains__))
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
    if isinstance(owner, dict) and name in owner:
        return owner[name]
    raise FigureError(f"There is no `{name}` here.", suggest(name, owner) if isinstance(owner, dict) else "")


def _arithmetic(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            raise FigureError("Arithmetic needs numbers.", "Wrap rows in `count`.")
        if max(abs(left), abs(right)) > _LARGEST:
            raise FigureError("A number is too large.")
        return apply(left, right)

    return checked


def _each(apply: Callable[..., Any], *operands: Any) -> Any:
    """Applies a function row by row where an operand is a column. A missing value gives a missing result."""
    columns = [operand for operand in operands if isinstance(operand, Cells)]
    if any(isinstance(operand, Rows) for operand in operands):
        raise FigureError("Rows cannot be compared or added.", "Wrap them in `count`.")
    if not columns:
        return apply(*operands)
    if len({len(column) for column in columns}) > 1:
        raise FigureError("The columns are of different rows.")
    only = columns[0].compact() if len(columns) == 1 else None
    length = len(only.values) if only is not None else len(columns[0])
    lists = [
        [operand] * length if not isinstance(operand, Cells) else only.values if only is not None else operand.to_list()
        for operand in operands
    ]
    results = [None if None in row else apply(*row) for row in zip(*lists, strict=True)]
    kinds = set(map(type, results)) - {type(None)}
    kind = "boolean" if kinds <= {bool} else "integer" if kinds == {int} else "float"
    return Cells(only.codes if only is not None else np.arange(length), results, kind)


def _condition(value: Any) -> Any:
    """True or false, for one value or each row. A missing value counts as false."""
    if isinstance(value, Cells) and value.type == "boolean":
        return Cells(value.codes, [bool(item) for item in value.values], "boolean")
    if not isinstance(value, bool):
        raise FigureError("A condition is needed here.", 'Compare, as in `sex == "female"`.')
    return value


def _combined(conditions: list[Any], every: bool) -> Any:
    conditions = [_condition(condition) for condition in conditions]
    if not any(isinstance(condition, Cells) for condition in conditions):
        return all(conditions) if every else any(conditions)
    masks = np.broadcast_arrays(*(c.mask(bool) if isinstance(c, Cells) else c for c in conditions))
    return Cells((np.all if every else np.any)(masks, axis=0).astype(np.int32), [False, True], "boolean")
