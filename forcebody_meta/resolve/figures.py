"""Puts the figures into a source's prose, holds the data to `expect:`, and keeps the ledger."""

import ast
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ..figures.columns import Rows, table_rows
from ..figures.evaluator import Evaluator
from ..figures.prose import interpolate, segments, split_format
from ..figures.values import AlreadyReported, FigureError, Stated, printed
from ..model import Json
from ..recordings.survey import Survey
from ..scan.scanner import read_scalars
from ..source.loader import Source, map_prose
from ..source.log import Log
from ..source.yaml_nodes import Located, line_of
from ..tables.table import Table, inline_table
from ..text import shown
from ..vocabulary import PLACEHOLDER
from .gather import Data

UNAVAILABLE = "n/a"


def file_rows(name: str, paths: Sequence[str], data: Data, found: Survey | None = None) -> Rows:
    """Files as rows, with their path, size and scalars."""
    scalars = [n for n in found.forms if found.usual_axes(n) == 0 and n not in ("path", "size")] if found else []

    @functools.cache
    def read(column: str) -> Table:
        if column == "path":
            return Table.of(name, {"path": paths})
        if column == "size":
            return Table.of(name, {"size": pa.array([data.store.size_of(path) for path in paths], pa.int64())})
        return inline_table(name, read_scalars(data.store, data.facts, paths, [column], data.cache))

    return Rows(name, ["path", "size", *scalars], read, len(paths), len(found.forms) if found else 0)


def evaluator_for(source: Source, data: Data, surveys: Mapping[str, Survey], log: Log) -> Evaluator:
    spec = source.spec
    names: dict[str, Any] = dict.fromkeys([*spec.tables, *spec.arrays, *spec.files])
    names |= {name: table_rows(name, table) for name, table in data.tables.items()}
    names |= {name: file_rows(name, s.members, data, surveys.get(name)) for name, s in data.inventory.sets.items()}
    typed = source.document.get("dataset", {}).items()
    names["dataset"] = {key: text for key, text in typed if isinstance(text, str) and "{{" not in text}
    stated = [(name, Stated.of(entry.value)) for name, entry in spec.stated.items()]
    for name, value in (*stated, *((name, None) for name in spec.figures)):
        if name in names:
            log.report("invalid-value", f"`{name}` is already a name.", name, "Rename the figure.")
        names[name] = value
    return Evaluator(names, spec.figures, file_rows("files", data.inventory.paths, data))


class Figures:
    def __init__(self, source: Source, data: Data, surveys: Mapping[str, Survey], log: Log, lenient: bool) -> None:
        """`lenient` is for a sample: a figure that it cannot give reads `n/a`."""
        self.source, self.log, self.lenient = source, log, lenient
        self.ledger: dict[str, Json] = {}
        self.evaluator = evaluator_for(source, data, surveys, log)

    def finished_document(self) -> Json:
        spec = self.source.spec
        for name, expression in spec.figures.items():
            with self._reporting(expression, functools.partial(line_of, expression), f"figures.{name}"):
                self.evaluator.figure(name)
        for expression in spec.expect:
            with self._reporting(expression, functools.partial(line_of, expression), "expect"):
                self._expect(expression)
        document = map_prose(self.source.document, self._prose)
        for name, entry in spec.stated.items():
            if self.evaluator.names[name] is not None:
                value = printed(self.evaluator.names[name])
                self.ledger[name] = {"expression": name, "value": value, "stated": entry.source}
        return document

    def _expect(self, expression: str) -> None:
        result = self.evaluator.evaluate(expression)
        if not isinstance(result, bool):
            raise FigureError("An expectation must be true or false.", "Compare, as in `count(trials) == 10`.")
        if not result:
            tree = ast.parse(f"({expression}\n)", mode="eval").body
            sides = [tree.left, *tree.comparators] if isinstance(tree, ast.Compare) else []
            computed = [ast.unparse(side) for side in sides if not isinstance(side, ast.Constant | ast.List)]
            found = "".join(f" `{side}` is {shown(self.evaluator.evaluate(side))}." for side in computed)
            self.log.report("expectation-failed", f"`{expression}` is false.{found}", expression, key="expect")

    def _prose(self, text: str, path: tuple[Any, ...]) -> str:
        key = ".".join(map(str, path))

        def figure(inside: str | None) -> str:
            with self._reporting(inside or "{{", lambda: self.source.line_within(text, inside or "{{"), key):
                expression, spec = split_format(inside)
                value = printed(self.evaluator.evaluate(expression), spec)
                written = " ".join(expression.split()) + (f":{spec}" if spec else "")
                if not expression.startswith("dataset."):
                    self.ledger.setdefault(written, {"expression": written, "value": value})
                return value
            return UNAVAILABLE

        for piece, verbatim in segments(text):
            if not verbatim and (found := PLACEHOLDER.search(piece)):
                line = self.source.line_within(text, found[0])
                self.log.report("placeholder", f"`{key}` still says {found[0]}.", line, key=key)
        return Located.at(interpolate(text, figure), line_of(text))

    @contextmanager
    def _reporting(self, expression: str, line: Callable[[], int | None], key: str) -> Iterator[None]:
        name = f"`{shown(' '.join(expression.split()), 100)[1:-1]}`"
        try:
            yield
        except FigureError as error:
            if not self.lenient:
                self.log.report("figure-error", f"{name}: {error}", line(), error.fix, key)
        except AlreadyReported:
            pass
        while self.evaluator.doubts:
            message, fix = self.evaluator.doubts.pop(0)
            if not self.lenient:
                self.log.report("unknown-category", f"{name}: {message}", line(), fix, key)
