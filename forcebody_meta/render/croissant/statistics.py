"""Croissant 1.1's annotations: the number of records, and the least, greatest and mean value of numeric columns."""

import math
from collections.abc import Mapping

from forcebody_meta.core.model import Json, RecordSet, Release
from forcebody_meta.core.text import claim
from forcebody_meta.core.vocabulary import STATISTICS
from forcebody_meta.croissant.jsonld import structure
from forcebody_meta.data.infer.summary import Summary, is_numeric, summary
from forcebody_meta.data.personal_columns import personal_columns
from forcebody_meta.data.tables.table import Table

_MOST_COLUMNS = 200  # mlcroissant parses each annotation whenever the file is opened
_MEAN_DIGITS = 6
_SUM_DIGITS = 12  # beyond these, a sum depends on the order of its terms


def add_statistics(document: Json, release: Release, tables: Mapping[str, Table]) -> None:
    taken = {node["@id"] for node in structure(document) if "@id" in node}
    counts = {s.name: s.count for s in release.file_sets} | {name: tables[name].rows for name in release.tables}
    for node in document["recordSet"]:
        name = node["@id"]
        if (count := counts.get(name)) is not None:
            node["annotation"] = [_annotation(name, "count", count, taken)]
        found = _of_columns(release.tables[name], tables[name]) if name in release.tables else {}
        for field in (field for field in node["field"] if field["@id"] in found):
            values = found[field["@id"]]._asdict()
            field["annotation"] = [_annotation(field["@id"], kind, value, taken) for kind, value in values.items()]


def _of_columns(record_set: RecordSet, table: Table) -> dict[str, Summary]:
    """By the field's id. Keys and references have none, as they are no quantities, and nor do personal columns."""
    labels = {*record_set.key, *record_set.references, *personal_columns(table)}
    fields = [f for f in record_set.fields if f.name not in labels and is_numeric(table, f.name)]
    found = {f.id: summary(table, f.name) for f in fields} if len(fields) <= _MOST_COLUMNS else {}
    return {id: own._replace(mean=_rounded_mean(own)) for id, own in found.items() if own}


def _rounded_mean(found: Summary) -> float:
    scale = max(abs(found.minimum), abs(found.maximum))
    settled = round(found.mean, _SUM_DIGITS - math.ceil(math.log10(scale))) if scale else 0.0
    rounded = float(f"{settled:.{_MEAN_DIGITS}g}") + 0.0  # no negative zero
    return rounded if found.minimum <= rounded <= found.maximum else settled


def _annotation(owner: str, kind: str, value: float, taken: set[str]) -> Json:
    number = "sc:Integer" if isinstance(value, int) else "sc:Float"
    node = {"@type": "cr:Field", "@id": claim(f"{owner}/{kind}", taken), "name": kind, "dataType": number}
    return node | STATISTICS[kind] | {"value": value}
