"""What the review page shows of tables: sample rows, a summary of each column, and their composition."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, Json, RecordSet
from forcebody_meta.core.personal import HIDDEN, redacted
from forcebody_meta.core.text import counted, human_size, shown
from forcebody_meta.data.pictures import charts, thumbnails
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.columns import NUMBERS
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .exhibits import Exhibit

_SAMPLE_ROWS = 6
_MOST_SAMPLE_COLUMNS = 40
_MOST_COLUMNS = 600
_LONGEST_CELL = 140
_MOST_CHARTS = 9
_MOST_CATEGORIES = 30
_MOST_CLASSES = 1000
_SPARK_BINS = 16
_CLASS_NAMES = ("label", "class", "category", "target")
_ABOUT_NUMBERS = ("odd-scale", "absurd-value", "missing-code", "out-of-range")
_ABOUT_LABELS = ("label-near-miss", "value-not-allowed")


def cell(value: Any) -> Json:
    """A text, or a thumbnail where it holds an image."""
    content = value.get("bytes") if isinstance(value, dict) else value
    if isinstance(content, bytes):
        return {"text": human_size(len(content)), "image": thumbnails.of_bytes(content)}
    text = _words(value)
    return {"text": text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…", "image": None}


def _words(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join([*map(_words, value[:6]), *[f"… {len(value):,} in all"] * (len(value) > 6)]) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_words(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bytes):
        return human_size(len(value))
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def sample_rows(table: Table, privacy: PrivacyFilter) -> Json:
    """Spread evenly, as the first rows are often all of one kind."""
    names = table.names[:_MOST_SAMPLE_COLUMNS]
    rows = np.unique(np.linspace(0, table.rows - 1, min(_SAMPLE_ROWS, table.rows)).astype(int)).tolist()
    cells = [list(map(cell, values)) for values in privacy.rows(table, rows, names)]
    return {"names": names, "rows": list(zip(rows, cells, strict=True)), "left_out": len(table.names) - len(names)}


def summary(record_set: RecordSet, table: Table, privacy: PrivacyFilter) -> Json:
    fields = {field.header: field for field in record_set.fields}
    columns = [
        {"name": name, "field": fields.get(name, Field(name)), **_column_summary(table, name, privacy)}
        for name in table.names[:_MOST_COLUMNS]
    ]
    sample = sample_rows(table, privacy)
    return {
        "record_set": record_set,
        "rows": table.rows,
        "width": len(table.names),
        "columns": columns,
        "sample": sample,
    }


def spark(counts: np.ndarray) -> list[int]:
    """Heights in percent."""
    return np.ceil(100 * counts / counts.max()).astype(int).tolist() if np.count_nonzero(counts) > 1 else []


def _column_summary(table: Table, name: str, privacy: PrivacyFilter) -> Json:
    column, is_hidden = table.columns[name], privacy.hides_column(table, name)
    found: Json = {"type": column.type + "[]" * column.depth, "missing": "", "distinct": "", "values": "", "spark": []}
    if not column.is_flat:
        return found
    present = queries.present(table, name)
    found |= {"missing": f"{table.rows - present:,}", "distinct": f"{queries.distinct(table, name):,}"}
    if is_hidden or not present:
        return found | {"values": HIDDEN * is_hidden}
    if column.type in ("integer", "float", "date", "datetime"):
        least, most = queries.extremes(table, name)
        if column.type not in NUMBERS or not math.isfinite(most - least):
            return found | {"values": f"{least} to {most}"}
        bins = charts.binned(lambda: queries.floats(table, name), column.type == "integer", _SPARK_BINS)
        ends = " to ".join(f"{end:,}" if column.type == "integer" else f"{end:.4g}" for end in (least, most))
        mean = sum(float((values / present).sum()) for values in queries.floats(table, name))
        return found | {"values": f"{ends}, mean {mean:,.5g}", "spark": spark(bins[1]) if bins else []}
    commonest = queries.groups(table, name, most=3, commonest=True)
    values = zip(privacy.rows(table, (group.first for group in commonest), [name]), commonest, strict=True)
    words = ((value, group.size) for (value,), group in values)
    return found | {"values": ", ".join(shown(value, 40) + f" ({size:,})" * (size > 1) for value, size in words)}


def _labelled(counts: Mapping[Any, int]) -> dict[str, int]:
    labelled: dict[str, int] = {}
    for value, count in counts.items():
        labelled[redacted(str(value))] = labelled.get(redacted(str(value)), 0) + count
    return labelled


def composition(tables: list[tuple[RecordSet, Table]], privacy: PrivacyFilter) -> list[Exhibit]:
    splits: list[Exhibit] = []
    labels: dict[str, Exhibit] = {}
    for record_set, table in tables:
        name, by, group = record_set.name, record_set.splits.by, record_set.splits.group
        if by and by in table.flat and (sizes := queries.counts(table, by, _MOST_CATEGORIES)):
            splits.append(Exhibit(f"{name}: rows by split", charts.bars(_labelled(sizes))))
            if group and group in table.flat and not queries.is_key(table, group):
                members = {n: queries.distinct(queries.rows_with(table, by, str(n)), group) for n in sizes}
                splits.append(Exhibit(f"{name}: {group} by split", charts.bars(_labelled(members))))
        for column in sorted(table.flat, key=lambda column: column.lower() not in _CLASS_NAMES):
            is_class = column.lower() in _CLASS_NAMES
            is_new = column not in (by, group, *labels) and len(labels) < _MOST_CHARTS
            if (
                is_new
                and not privacy.hides_column(table, column)
                and (is_class or table.columns[column].type == "text")
            ):
                counts = queries.counts(table, column, _MOST_CLASSES if is_class else _MOST_CATEGORIES)
                if counts and 1 < len(counts) <= table.rows / 2:
                    labels[column] = Exhibit(f"{name}: {column}", charts.bars(_labelled(counts), 20 if is_class else 9))
    return [*splits[:4], *labels.values()]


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
