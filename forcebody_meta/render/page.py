"""The review page: one HTML file, with no script and no request. All text from the release is escaped."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np

from ..findings import Report
from ..model import Field, Json, RecordSet, Release, plain_text, shape_text
from ..resources import bundled
from ..tables import queries
from ..tables.table import Table
from ..text import as_list, counted, human_size, shown
from ..vocabulary import NEURIPS_FIELDS, RAI, rai_title

_MOST_BARS = 8
_MOST_CHARTS = 6
_MOST_CATEGORIES = 20
_BINS = 16
_PROV_TITLES = {"prov:wasDerivedFrom": "Sources", "prov:wasGeneratedBy": "Activities"}


def render_page(report: Report, release: Release, tables: Mapping[str, Table], extras: Json) -> str:
    """`extras` has the `sizes` of files by path, the `members` of each set by id, and any `changes`."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"size": human_size, "shape": shape_text, "number": "{:,}".format, "counted": counted}
    environment.filters["size_of"] = extras["sizes"].get
    environment.globals["word_diff"] = _word_diff
    shown_tables = {
        name: table
        for name, table in tables.items()
        if name != release.extension.get("schema") and release.tables[name].paths
    }
    about = release.about
    keys = dict.fromkeys([*NEURIPS_FIELDS, *(f"rai:{key}" for key in RAI)])
    return environment.from_string(bundled("templates/review.html.j2").read_text(encoding="utf-8")).render(
        report=report,
        release=release,
        facts={
            label: ", ".join(map(plain_text, as_list(about[key])))
            for key, label in (
                ("creator", "By"),
                ("license", "Licence"),
                ("datePublished", "Published"),
                ("url", "Home"),
            )
            if key in about
        },
        description=plain_text(about.get("description")),
        statuses=Counter(outcome.status for outcome in report.checks),
        rai=[
            {
                "title": _PROV_TITLES.get(key) or rai_title(key),
                "minimal": key in NEURIPS_FIELDS,
                "texts": _texts(about.get(key)),
            }
            for key in keys
        ],
        charts=_charts(release, shown_tables),
        tables=[_table_summary(release.tables[name], table) for name, table in shown_tables.items()],
        **extras,
    )


def _texts(value: Any) -> list[str]:
    def one(item: Any) -> str:
        detail = plain_text(item.get("description") or item.get("sc:description")) if isinstance(item, dict) else ""
        return ": ".join(dict.fromkeys(filter(None, [plain_text(item), detail])))

    return [text for text in map(one, as_list(value)) if text.strip()]


def _bars(title: str, counts: Mapping[Any, int]) -> Json:
    ranked = sorted(((str(value), n) for value, n in counts.items()), key=lambda pair: (-pair[1], pair[0]))
    if len(ranked) > _MOST_BARS + 1:
        ranked[_MOST_BARS:] = [(f"{len(ranked) - _MOST_BARS} others", sum(n for _, n in ranked[_MOST_BARS:]))]
    total = sum(counts.values()) or 1
    return {"title": title, "bars": [(label, n, round(100 * n / total, 1)) for label, n in ranked]}


def _charts(release: Release, tables: Mapping[str, Table]) -> list[Json]:
    charts: list[Json] = []
    composition: list[Json] = []
    for name, table in tables.items():
        splits = release.tables[name].splits
        if splits.by and splits.by in table.flat:
            charts.append(_bars(f"{name}: rows by split", sizes := queries.tally(table, splits.by)))
            if splits.group and splits.group in table.flat and not queries.is_key(table, splits.group):
                members = {
                    n: queries.distinct(queries.rows_with(table, splits.by, str(n)), splits.group) for n in sizes
                }
                charts.append(_bars(f"{name}: {splits.group} by split", members))
        for column in (column for column, own in table.flat.items() if own.type == "text" and column != splits.by):
            counts = queries.counts(table, column, _MOST_CATEGORIES) if len(composition) < _MOST_CHARTS else None
            if counts and 1 < len(counts) <= table.rows / 2:
                composition.append(_bars(f"{name}: {column}", counts))
    return charts[:4] + composition


def _table_summary(record_set: RecordSet, table: Table) -> Json:
    fields = {field.header: field for field in record_set.fields}
    columns = [{"name": n, "field": fields.get(n, Field(n)), **_column_summary(table, n)} for n in table.names]
    return {"record_set": record_set, "rows": table.rows, "columns": columns}


def _column_summary(table: Table, name: str) -> Json:
    if name not in table.flat:
        return {"type": "nested", "missing": "", "distinct": "", "values": "", "histogram": []}
    kind, present = table.flat[name].type, queries.present(table, name)
    summary: Json = {
        "type": kind,
        "missing": f"{table.rows - present:,}",
        "distinct": f"{queries.distinct(table, name):,}",
        "histogram": [],
    }
    least, most = queries.extremes(table, name) if kind in ("integer", "float", "date", "datetime") else (None, None)
    if least is not None and most is not None and kind in ("integer", "float") and math.isfinite(most - least):
        if (span := most / 2 - least / 2) > 0:
            shares = ((values / 2 - least / 2) / span for values in queries.floats(table, name))
            heights = sum(
                np.bincount(np.minimum(part * _BINS, _BINS - 1).astype(int), minlength=_BINS) for part in shares
            )
            summary["histogram"] = np.ceil(100 * heights / np.max(heights)).astype(int).tolist()
        ends = " to ".join(f"{end:,}" if kind == "integer" else f"{end:.4g}" for end in (least, most))
        mean = sum(float((values / present).sum()) for values in queries.floats(table, name))
        return summary | {"values": f"{ends}, mean {mean:,.5g}"}
    if least is not None:
        return summary | {"values": f"{least} to {most}"}
    commonest = queries.groups(table, name, most=3, commonest=True)
    values = zip(table.take((group.first for group in commonest), [name]), commonest, strict=True)
    return summary | {
        "values": ", ".join(shown(v, 40) + (f" ({g.size:,})" if g.size > 1 else "") for (v,), g in values)
    }


def _word_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Pieces of text, each `same`, `del` or `ins`. Long runs of the same are cut."""
    unit = r"\S+\s*" if len(old) + len(new) < 20_000 else r".+\n*"
    before, after = re.findall(unit, old), re.findall(unit, new)
    pieces = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            same = "".join(before[i:j])
            pieces.append(("same", same if len(same) < 160 else f"{same[:60]} … {same[-60:]}"))
        else:
            pieces += [("del", "".join(before[i:j])), ("ins", "".join(after[k:m]))]
    return [(kind, text) for kind, text in pieces if text]
