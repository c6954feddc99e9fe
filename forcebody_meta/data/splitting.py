"""Gives each row of a table its split, from rules such as `take < 5` or from files that list its keys."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted, in_words, listing, shown
from forcebody_meta.data.figures.columns import table_rows
from forcebody_meta.data.figures.evaluator import Evaluator
from forcebody_meta.data.figures.values import FigureError
from forcebody_meta.data.tables.file_names import FileNames
from forcebody_meta.data.tables.lookups import Lookup, selected
from forcebody_meta.data.tables.table import Table, digest_of
from forcebody_meta.data.tables.text_files import Opener
from forcebody_meta.storage.paths import stem, suffix

OTHERWISE = "true"  # as a rule: the rows that no other takes


def with_splits(table: Table, reading: Reading, open_file: Opener) -> Table:
    """The table with one more column, if the reading has rules or lists."""
    if not reading.split_where and not reading.split_lists:
        return table
    column = reading.split_column or "split"
    if column in table.columns:
        message = f"It has a column `{column}` already, so rules or lists cannot fill one of that name."
        raise Unreadable(Finding("split-mismatch", message, table.label, fix="Name another under `splits.by`."))
    findings: list[Finding] = []
    masks = {name: _by_rule(table, rule) for name, rule in reading.split_where.items() if rule != OTHERWISE}
    masks |= {
        n: _by_list(table, reading.split_key, path, open_file, findings) for n, path in reading.split_lists.items()
    }
    claims = np.sum([np.zeros(table.rows, np.int16), *masks.values()], axis=0)
    masks |= {name: claims == 0 for name, rule in reading.split_where.items() if rule == OTHERWISE}
    if len(twice := np.flatnonzero(claims > 1)):
        both = in_words(f"`{name}`" for name, mask in masks.items() if mask[twice[0]])
        message = f"The row falls under {both}. In all, {counted(len(twice), 'row')} would be in two splits."
        findings.append(
            Finding("split-leak", message, *table.place(twice[0]), fix="Let the splits exclude each other.")
        )
    index = np.full(table.rows, -1, np.int32)
    for number, mask in enumerate(masks.values()):
        index[mask] = number
    names = Table.of("", {column: pa.array(list(masks), pa.string())})
    joined = selected(table, {name: name for name in table.names} | {column: Lookup(names, column, index)})
    return replace(
        table,
        schema=joined.schema,
        read=joined.read,
        stored=joined.stored,
        file_schema=None,
        findings=table.findings + findings,
        mlcroissant_trouble=[*table.mlcroissant_trouble, f"`{column}` is not in its file"],
        answers=table.answers.derived("splits", column, list(masks), digest_of(index)),
    )


def _by_rule(table: Table, rule: str) -> np.ndarray:
    rows = table_rows(table.label, table)
    try:
        return Evaluator({}, {}, rows).rows_where(rule, rows)
    except FigureError as error:
        raise Unreadable(Finding("figure-error", f"The rule `{rule}`: {error}", table.label, fix=error.fix)) from None


def row_of_line(line: str, names: FileNames) -> int:
    """Or -1. A label often follows the name, and a path may start in a folder of the author's computer."""
    first_word = line.replace(",", " ").split(None, 1)[0] if line.strip(", ") else line
    row = max(names.find(line), names.find(first_word))
    is_whole_path = "/" in first_word.replace("\\", "/") and suffix(first_word)  # its label or its mask follows
    steps = (first_word if is_whole_path else line).replace("\\", "/").split("/")
    # A missing cat/1.jpg is not dog/1.jpg, so the name alone will do only where its folder is unknown.
    fewest = 2 if row < 0 and len(steps) > 1 and steps[-2] in _folder_names(names) else 1
    while row < 0 and len(steps) > fewest:
        del steps[0]
        row = names.find("/".join(steps))
    return row


@lru_cache(maxsize=1)
def _folder_names(names: FileNames) -> set[str]:
    return {step for path in names.members for step in path.split("/")[:-1]}


def _by_list(table: Table, key: str | None, path: str, open_file: Opener, findings: list[Finding]) -> np.ndarray:
    """A line is a value of the key. Where the key is a file's path, its name or stem will do."""
    if key is None or key not in table.flat:
        message = "`splits.lists` needs a key of one column, whose values the files list."
        raise Unreadable(Finding("missing-column", message, table.label, fix="Give the table its `key`."))
    with open_file(path) as file:
        content = file.read()
    text = content.decode(encoding_of(content), "replace")
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    names = FileNames([str(value) for (value,) in table.tuples([key])])
    mask, unknown = np.zeros(table.rows, bool), []
    for number, line in lines:
        row = row_of_line(line, names)
        row = row if row >= 0 else names.find(stem(line))  # the key may be the stem of the file that it names
        if row >= 0:
            mask[row] = True
        elif number > lines[0][0] or line != key:  # that would be a header
            unknown.append((number, line))
    if unknown:
        message = f"No row of {table.label} has {listing((shown(line) for _, line in unknown), 3)} as its `{key}`."
        findings.append(Finding("split-mismatch", message, path, unknown[0][0], fix="Correct the list or the table."))
    return mask
