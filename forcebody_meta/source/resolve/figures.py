"""Puts the figures into a source's prose, holds the data to `expect:`, and keeps the ledger."""

import ast
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.model import Field, FileSet, Json, Link, Release, picture_path
from forcebody_meta.core.text import shown
from forcebody_meta.core.vocabulary import PLACEHOLDER
from forcebody_meta.core.yaml_nodes import Located, line_of
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.figures.columns import PER_FILE, Rows, Values, table_rows
from forcebody_meta.data.figures.evaluator import Evaluator
from forcebody_meta.data.figures.pictures import chart_of
from forcebody_meta.data.figures.prose import interpolate, segments, split_format
from forcebody_meta.data.figures.soundness import require_no_codes, require_one_unit
from forcebody_meta.data.figures.values import AlreadyReported, FigureError, Stated, printed
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.pictures.canvas import picture
from forcebody_meta.data.recordings.stated import files_by_unit
from forcebody_meta.data.recordings.survey import Survey
from forcebody_meta.data.scan.scanner import read_scalars
from forcebody_meta.data.tables.table import Table, inline_table
from forcebody_meta.source.loader import Source, map_prose
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SetSpec, TableSpec

from .field_values import FieldFigures
from .gather import Data

Inspect = Callable[[Contents], Inspection]

UNAVAILABLE = "n/a"


def file_rows(
    name: str, paths: Sequence[str], data: Data, survey: Survey | None = None, values: FieldFigures | None = None
) -> Rows:
    """Files as rows, with their path, size and scalars, and the figures of each of their arrays."""
    fields = [n for n in survey.forms if n not in ("path", "size")] if survey else []
    scalars = [n for n in fields if survey and survey.usual_axes(n) == 0]
    arrays = frozenset(fields) - frozenset(scalars) if values else frozenset()
    parts = {f"{n}.{part}": n for n in fields if n in arrays for part in PER_FILE}
    of_array = functools.cache(values.table) if values else None

    @functools.cache
    def read(column: str) -> Table:
        if of_array and column in parts and column not in scalars:
            return of_array(parts[column])
        if column == "path":
            return Table.of(name, {"path": paths})
        if column == "size":
            return Table.of(name, {"size": pa.array([data.store.size_of(path) for path in paths], pa.int64())})
        return inline_table(name, read_scalars(data.store, data.facts, paths, [column], data.cache))

    names = ["path", "size", *fields, *parts]
    return Rows(name, names, read, len(paths), len(survey.forms) if survey else 0, arrays=arrays)


def _field_figures(source: Source, name: str, data: Data, survey: Survey, log: Log, inspect: Inspect) -> FieldFigures:
    """Figures come before the set is described, so this makes as much of a release as reading its values takes."""
    plan, spec = data.inventory.sets[name], source.spec
    entry = plan.spec or SetSpec()
    fields = tuple(Field(n, mask=entry.field(n).mask, flag=entry.field(n).flag) for n in survey.forms)
    file_set = FileSet(name, name, fields=fields, row=Link.parse(entry.row) if entry.row else None)
    release = Release({"name": spec.dataset.name}, file_sets=(file_set,))
    contents = Contents(
        release=release,
        opened=data.opened,
        paths=data.inventory.paths,
        tables=data.tables,
        members={name: plan.members},
        facts=data.facts,
    )
    in_prose = re.findall(r"\{\{[^{}]*", "\n".join(source.lines))
    charts = [expression for picture in spec.card.pictures.values() for expression in picture.values()]
    return FieldFigures(
        inspect(contents), file_set, " ".join([*in_prose, *spec.figures.values(), *spec.expect, *charts]), log
    )


def _guard_column(spec: TableSpec, column: Values, selected: np.ndarray | None) -> None:
    entry = spec.column(column.name)
    if not entry.range and not entry.values:
        require_no_codes(column)


def _guard_field(
    spec: SetSpec,
    survey: Survey,
    values: FieldFigures,
    paths: Sequence[str],
    column: Values,
    selected: np.ndarray | None,
) -> None:
    is_scalar = column.name in survey.forms
    name, _, part = (column.name, "", "") if is_scalar else column.name.rpartition(".")
    if column.name == "size" or part in ("valid", "count", "size"):
        return
    place = {path: index for index, path in enumerate(paths)}
    by_unit = {unit: [place[survey.paths[i]] for i in files] for unit, files in files_by_unit(name, survey).items()}
    require_one_unit(name, by_unit, selected)
    if spec.field(name).range or spec.field(name).values:
        return
    if is_scalar:
        require_no_codes(column)
    else:
        values.require_no_codes(name, selected)


def evaluator_for(
    source: Source, data: Data, surveys: Mapping[str, Survey], log: Log, inspect: Inspect = Inspection
) -> Evaluator:
    spec = source.spec
    names: dict[str, Any] = dict.fromkeys([*spec.tables, *spec.arrays, *spec.files])
    for name, table in data.tables.items():
        names[name] = replace(table_rows(name, table), guard=functools.partial(_guard_column, spec.tables[name]))
    for name, plan in data.inventory.sets.items():
        survey = surveys.get(name)
        values = _field_figures(source, name, data, survey, log, inspect) if survey else None
        names[name] = file_rows(name, plan.members, data, survey, values)
        if survey and values:
            guard = functools.partial(_guard_field, plan.spec or SetSpec(), survey, values, plan.members)
            names[name] = replace(names[name], guard=guard)
    typed = source.document.get("dataset", {}).items()
    names["dataset"] = {key: text for key, text in typed if isinstance(text, str) and "{{" not in text}
    stated = [(name, Stated.of(entry.value)) for name, entry in spec.stated.items()]
    for name, value in (*stated, *((name, None) for name in spec.figures)):
        if name in names:
            log.report("invalid-value", f"`{name}` is already a name.", name, "Rename the figure.")
        names[name] = value
    return Evaluator(names, spec.figures, file_rows("files", data.inventory.paths, data))


class Figures:
    def __init__(
        self, source: Source, data: Data, surveys: Mapping[str, Survey], log: Log, lenient: bool, inspect: Inspect
    ) -> None:
        """`lenient` is for a sample: a figure that it cannot give reads `n/a`."""
        self.source, self.log, self.lenient = source, log, lenient
        self.ledger: dict[str, Json] = {}
        self.evaluator = evaluator_for(source, data, surveys, log, inspect)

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

    def pictures(self) -> dict[str, bytes]:
        """By path. A chart that cannot be made has its finding, and is left out."""
        made = {}
        for name, charts in self.source.spec.card.pictures.items():
            panels = []
            for title, expression in charts.items():
                with self._reporting(expression, functools.partial(line_of, expression), f"card.pictures.{name}"):
                    panels.append((title, chart_of(self.evaluator.evaluate(expression), self._unit_of(expression))))
            if panels:
                made[picture_path(name)] = picture(panels).encode()
        return made

    def _unit_of(self, expression: str) -> str:
        """Only of a plain column, or of a field's least, greatest or mean. Arithmetic may change a unit."""
        plain = re.fullmatch(r"(\w+)(?:\.(?:where|per)\(.*\))?\.(\w+)(?:\.(?:min|max|mean))?", expression.strip(), re.S)
        spec = self.source.spec
        if plain and plain[1] in spec.tables:
            return spec.tables[plain[1]].column(plain[2]).unit
        return spec.arrays[plain[1]].field(plain[2]).unit if plain and plain[1] in spec.arrays else ""

    def _expect(self, expression: str) -> None:
        result = self.evaluator.evaluate(expression)
        if not isinstance(result, bool):
            raise FigureError("An expectation must be true or false.", "Compare, as in `count(trials) == 10`.")
        if not result:
            tree = ast.parse(f"({expression}\n)", mode="eval").body
            sides = [tree.left, *tree.comparators] if isinstance(tree, ast.Compare) else []
            computed = [ast.unparse(side) for side in sides if not isinstance(side, ast.Constant | ast.List)]
            details = "".join(f" `{side}` is {shown(self.evaluator.evaluate(side))}." for side in computed)
            self.log.report("expectation-failed", f"`{expression}` is false.{details}", expression, key="expect")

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
            if not verbatim and (placeholder := PLACEHOLDER.search(piece)):
                line = self.source.line_within(text, placeholder[0])
                self.log.report("placeholder", f"`{key}` still says {placeholder[0]}.", line, key=key)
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
