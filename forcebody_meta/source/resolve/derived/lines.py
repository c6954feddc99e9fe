"""`derive.lines`: files whose lines correspond, such as train.de and train.en. Each line becomes a row."""

import re

import pyarrow as pa

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.lines import line_blocks
from forcebody_meta.source.specs import DeriveSpec

from .number_lines import as_vectors
from .rows import Files, Rows
from .texts import TextBudget

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_CELL_BYTES = 200  # that Python takes for a line, beyond its text


def add_lines(rows: Rows, recipe: DeriveSpec, files: Files) -> None:
    """Each of these columns holds its file's path so far."""
    if not recipe.lines:
        return
    records, budget, rows.origins = [], TextBudget(), []
    for record in rows.records:
        lines = {column: _lines(record[column], files, budget) for column in recipe.lines if record.get(column)}
        first = next(iter(lines), "")
        for column in (column for column in lines if len(lines[column]) != len(lines[first])):
            message = f"It has {counted(len(lines[column]), 'line')}, and {record[first]} has {len(lines[first]):,}."
            raise Unreadable(Finding("unreadable-table", message, record[column], fix="Align the two files."))
        records += [record | dict(zip(lines, texts, strict=True)) for texts in zip(*lines.values(), strict=True)]
        if lines:
            wordiest = max(lines, key=lambda column: sum(map(len, lines[column])))  # the texts, not their labels
            rows.origins += [(record[wordiest], number + 1) for number in range(len(lines[wordiest]))]
    rows.records = records
    for column in recipe.lines:
        are_numbers = all(text is None or _WHOLE_NUMBER.fullmatch(text) for text in rows.column(column))
        rows.types[column] = pa.int64() if are_numbers and records else pa.string()
        if (vectors := as_vectors(rows.column(column))) is not None:
            rows.arrays[column] = vectors


def _lines(path: str, files: Files, budget: TextBudget) -> list[str]:
    """A carriage return within a line, as crawled text has, would put all later lines out of step."""
    lines, grid = [], Grid(path)
    with files.store.open(path) as file:
        for block in line_blocks(file, grid, Reading(encoding=files.encoding), ends_at_return=False):
            budget.spend(sum(map(len, block)) + _CELL_BYTES * len(block), path)
            lines += block
    files.log.extend(grid.findings)
    return lines
