"""What the review page shows of tables: sample rows, a summary of each column, and their composition."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, Json, RecordSet
from forcebody_meta.core.personal import HIDDEN, redacted
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.infer import role_names
from forcebody_meta.data.pictures import charts
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.columns import NUMBERS
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .cells import GOLDEN, as_stored, cell, share
from .exhibits import Exhibit

_SAMPLE_ROWS = 6
_CANDIDATE_ROWS = 40
_MOST_SAMPLE_COLUMNS = 40
_MOST_COLUMNS = 600
_LONGEST_CELL = 140
_MOST_CHARTS = 9
_MOST_CATEGORIES = 30
_MOST_CLASSES = 1000
_SPARK_BINS = 16
_FAR_OUT = 3  # times the distance between the quartiles, beyond them
_CLASS_NAMES = ("label", "class", "category", "target")
_ABOUT_NUMBERS = ("odd-scale", "absurd-value", "missing-code", "out-of-range")
_ABOUT_LABELS = ("label-near-miss", "value-not-allowed")


@dataclass
class Histogram:
    heights: list[int]  # in percent
    least: str
    greatest: str
    beyond: int = 0  # values that it leaves out


@dataclass
class ColumnSummary:
    name: str
    declared: Field
    type: str
    missing: int | None = None
    distinct: int | None = None
    values: list[str] = field(default_factory=list)  # lines
    histogram: Histogram | None = None


def number(value: float) -> str:
    """A statistic. No digit before the point is dropped, so that two timestamps stay apart."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e16 else f"{value + 0:.4g}"


def _varied_rows(record_set: RecordSet, table: Table, privacy: PrivacyFilter) -> list[int]:
    """Of some rows from all over the table, those that differ most in their split, group and classes."""
    candidates = list(dict.fromkeys(int(turn * GOLDEN % 1 * table.rows) for turn in range(_CANDIDATE_ROWS)))
    sorting = [record_set.splits.by, record_set.splits.group]
    sorting += [name for name, _ in islice(categories(record_set, table, privacy), 2)]
    kinds = table.take(candidates, [name for name in dict.fromkeys(sorting) if name and name in table.flat])
    left = {row: list(enumerate(values)) for row, values in zip(candidates, kinds, strict=True)}
    chosen: list[int] = []
    turns: Counter[tuple[int, Any]] = Counter()
    while left and len(chosen) < _SAMPLE_ROWS:
        chosen.append(min(left, key=lambda row: sum(turns[kind] for kind in left[row])))
        turns.update(left.pop(chosen[-1]))
    return sorted(chosen)


def sample_rows(record_set: RecordSet, table: Table, privacy: PrivacyFilter) -> Json:
    names = table.names[:_MOST_SAMPLE_COLUMNS]
    rows = _varied_rows(record_set, table, privacy) if table.rows else []
    cells = [
        [cell(table, name, value, _LONGEST_CELL) for name, value in zip(names, values, strict=True)]
        for values in privacy.rows(table, rows, names)
    ]
    return {"names": names, "rows": list(zip(rows, cells, strict=True)), "left_out": len(table.names) - len(names)}


def summary(record_set: RecordSet, table: Table, privacy: PrivacyFilter) -> Json:
    fields = {field.header: field for field in record_set.fields}
    names = table.names[:_MOST_COLUMNS]
    return {
        "record_set": record_set,
        "rows": table.rows,
        "width": len(table.names),
        "columns": [_summary(record_set, table, fields.get(name, Field(name)), name, privacy) for name in names],
        "sample": sample_rows(record_set, table, privacy),
    }


def histogram(bins: tuple[np.ndarray, np.ndarray] | None, least: float, greatest: float) -> Histogram | None:
    """None where it would be a single bar. Its ends are named by the values in the outer bars."""
    if bins is None or np.count_nonzero(bins[1]) < 2:
        return None
    return Histogram(np.ceil(100 * bins[1] / bins[1].max()).astype(int).tolist(), number(least), number(greatest))


def is_identifier(record_set: RecordSet, name: str) -> bool:
    """Its numbers name things, so they have no mean."""
    declared = next((field for field in record_set.fields if field.header == name), Field(name))
    if declared.role in ("id", "group") or declared.references or (name,) == record_set.key:
        return True
    plain = role_names.plain_name(name)
    return bool(role_names.IDS.fullmatch(plain) or role_names.ID_ENDINGS.fullmatch(plain))


def _summary(record_set: RecordSet, table: Table, declared: Field, name: str, privacy: PrivacyFilter) -> ColumnSummary:
    column = table.columns[name]
    found = ColumnSummary(name, declared, column.type + "[]" * column.depth)
    if not column.is_flat:
        return found
    present = queries.present(table, name)
    found.missing, found.distinct = table.rows - present, queries.distinct(table, name)
    if not present:
        return found
    if privacy.hides_column(table, name):
        found.values = [HIDDEN]
    elif column.type in ("integer", "float", "date", "datetime"):
        ends = queries.extremes(table, name)
        found.values = [" to ".join(dict.fromkeys(as_stored(table, name, end) for end in ends))]
        is_measure = column.type in NUMBERS and math.isfinite(ends[1] - ends[0]) and not is_identifier(record_set, name)
        if is_measure and found.distinct > 1:
            _add_distribution(found, table, present, ends)
    else:
        commonest = queries.groups(table, name, most=3, commonest=True)
        values = privacy.rows(table, (group.first for group in commonest), [name])
        words = [
            shown(value, 40) + (f" {share(group.size, table.rows)}" if group.size > 1 else "")
            for (value,), group in zip(values, commonest, strict=True)
        ]
        found.values = [", ".join(words + (["…"] if found.distinct > len(words) else []))]
    return found


def _add_distribution(found: ColumnSummary, table: Table, present: int, ends: tuple[float, float]) -> None:
    """The histogram is of the usual values, since one far out would squeeze the rest into a single bar."""
    name = found.name
    tenth, low, median, high, ninetieth = queries.quantiles(table, name, [0.1, 0.25, 0.5, 0.75, 0.9])
    mean = sum(float((values / present).sum()) for values in queries.floats(table, name))
    unit = f" {found.declared.unit}" if found.declared.unit else ""
    found.values[0] += unit
    found.values += [f"quartiles {number(low)} · {number(median)} · {number(high)}", f"mean {number(mean)}"]
    reach = _FAR_OUT * (high - low or ninetieth - tenth or ends[1] - ends[0])

    def usual() -> Iterator[np.ndarray]:
        return (v[(low - reach <= v) & (v <= high + reach)] for v in queries.floats(table, name))

    bins = charts.binned(usual, table.columns[name].type == "integer", _SPARK_BINS)
    found_ends = [end for values in usual() if len(values) for end in (values.min(), values.max())]
    found.histogram = histogram(bins, min(found_ends, default=0), max(found_ends, default=0))
    if found.histogram and bins:
        found.histogram.beyond = present - int(bins[1].sum())


def _labelled(counts: Mapping[Any, int]) -> dict[str, int]:
    labelled: dict[str, int] = {}
    for value, count in counts.items():
        labelled[redacted(str(value))] = labelled.get(redacted(str(value)), 0) + count
    return labelled


def categories(
    record_set: RecordSet, table: Table, privacy: PrivacyFilter, but: str | None = None
) -> Iterator[tuple[str, dict[Any, int]]]:
    """The columns that sort the rows into a few classes, labels first, each with the rows of its values."""
    labels = {field.header for field in record_set.fields if field.role == "label"}
    labels |= {name for name in table.flat if name.lower() in _CLASS_NAMES}
    for name in sorted(table.flat, key=lambda name: name not in labels):
        kind = table.flat[name].type
        is_discrete = kind in ("text", "boolean") or (name in labels and kind == "integer")
        if is_discrete and name not in (record_set.splits.by, but) and not privacy.hides_column(table, name):
            counts = queries.counts(table, name, _MOST_CLASSES if name in labels else _MOST_CATEGORIES)
            is_filled = name in labels or 2 * sum((counts or {}).values()) > table.rows
            if counts and is_filled and 1 < len(counts) <= table.rows / 2:
                yield name, counts


def composition(tables: list[tuple[RecordSet, Table]], privacy: PrivacyFilter) -> list[Exhibit]:
    """Of tables without splits. Each has its turn before any has a second, so train.csv and test.csv stand together."""
    found: list[Exhibit] = []
    pending = [(record_set.name, categories(record_set, table, privacy)) for record_set, table in tables]
    while pending and len(found) < _MOST_CHARTS:
        owner, columns = pending.pop(0)
        if column := next(columns, None):
            found.append(Exhibit(f"{owner}: {column[0]}", charts.bars(_labelled(column[1]), 12)))
            pending.append((owner, columns))
    return found


def beside(finding: Finding, table: Table, unit: str) -> Iterator[Exhibit]:
    """The whole column, in which the culprit stands out, and the rest without it."""
    name = finding.field or ""
    if name not in table.flat:
        return
    if finding.code in _ABOUT_LABELS and (counts := queries.counts(table, name, _MOST_CLASSES)):
        quoted = [
            value for value in counts if re.search(rf"(` has|` is|\),) {re.escape(shown(value))}", finding.message)
        ]
        spelt = {shown(value): count for value, count in counts.items()}
        yield Exhibit(f"Rows by {name}", charts.bars(spelt, 8, map(shown, quoted)))
    elif finding.code in _ABOUT_NUMBERS and table.columns[name].type in NUMBERS:
        if whole := charts.binned(lambda: queries.floats(table, name)):
            yield Exhibit(f"All of {name}", charts.histogram(*whole, unit, counted(whole[1].sum(), "value")))
            low, high = queries.quantiles(table, name, [0.25, 0.75])
            reach = 10 * (high - low)
            usual = charts.binned(
                lambda: (v[(low - reach <= v) & (v <= high + reach)] for v in queries.floats(table, name))
            )
            if usual and usual[1].sum() < whole[1].sum():
                yield Exhibit("The usual values", charts.histogram(*usual, unit, counted(usual[1].sum(), "value")))
