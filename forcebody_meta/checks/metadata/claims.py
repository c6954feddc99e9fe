"""Rules on what the Croissant file itself says of the data: statistics, enumerations, variables and terms of use."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.text import as_list, listing, shown
from forcebody_meta.core.vocabulary import STATISTICS, USAGE_TERMS, find_licence
from forcebody_meta.croissant.jsonld import get, node_id, nodes, short_type, text, texts
from forcebody_meta.croissant.variables import variables
from forcebody_meta.data.infer.summary import is_numeric, summary
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .document_rule import document_rule

_MEAN_TOLERANCE = 5e-6  # half a unit of the sixth digit, at most
_ROUNDING_OF_SUMS = 1e-11


@rule(Code("wrong-statistic", "error", "The data contradicts a count or a statistic.", "Correct it, or build again."))
def statistics(evidence: Evidence) -> Results:
    stated = [found for record_set in nodes(evidence.document, "recordSet") for found in _stated(record_set)]
    if not stated:
        raise Idle("the Croissant file states no statistic")
    evidence.need_data()
    for record_set, field, kind, value in stated:
        found = _measured(evidence, record_set, field, kind)
        if found is None:
            yield Unverified("wrong-statistic", f"`{field or record_set}` has no values that we can read")
            continue
        yield Examined(1, "statistic")
        actual, scale = found
        if abs(Decimal(actual) - value) > _tolerance(kind, value, scale):
            exact = f"{actual:,}" if kind != "mean" else f"{actual:,.7g}"
            message = f"The {kind} of `{field or record_set}` is given as {value:,}, and the data has {exact}."
            yield Finding("wrong-statistic", message, evidence.file, field=field or record_set)


def _stated(record_set: Json) -> Iterator[tuple[str, str | None, str, Decimal]]:
    """The record set, the field if there is one, the kind of statistic, and its value."""
    owners = [(None, record_set), *((node_id(field), field) for field in nodes(record_set, "field"))]
    for field, owner in owners:
        for annotation in nodes(owner, "annotation"):
            kind, value = _kind(annotation), get(annotation, "value")
            is_number = re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d{1,3})?", str(value))
            if kind and is_number and (kind == "count") == (field is None):
                yield node_id(record_set), field, kind, Decimal(str(value))


def _kind(annotation: Json) -> str | None:
    """By the last part of a term, as any prefix may stand before it."""
    terms = [*as_list(get(annotation, "dataType")), *as_list(get(annotation, "equivalentProperty"))]
    names = {_last_part(term.get("@id") if isinstance(term, dict) else term) for term in terms}
    return next((kind for kind, known in STATISTICS.items() if names & set(map(_last_part, known.values()))), None)


def _last_part(term: Any) -> str:
    return re.split("[/:#]", str(term))[-1]


def _column(evidence: Evidence, record_set: str, field: str) -> tuple[Table, str] | None:
    table, described = evidence.tables.get(record_set), evidence.related.tables.get(record_set)
    header = next((f.header for f in described.fields if f.id == field), None) if described else None
    return (table, header) if table is not None and header and header in table.columns else None


def _measured(evidence: Evidence, record_set: str, field: str | None, kind: str) -> tuple[float, float] | None:
    """The statistic, and the size of the values that went into it."""
    if field is None:
        sets = [s for s in evidence.published.declared.file_sets if s.name == record_set and s.count is not None]
        if record_set in evidence.tables:
            return evidence.tables[record_set].rows, 0
        is_listed = sets and all(archive in evidence.facts for archive in sets[0].archives)
        return (len(evidence.published.members(sets[0])), 0) if is_listed else None
    column = _column(evidence, record_set, field)
    found = summary(*column) if column and is_numeric(*column) else None
    return (getattr(found, kind), max(abs(found.minimum), abs(found.maximum))) if found else None


def _tolerance(kind: str, value: Decimal, scale: float) -> Decimal:
    """A figure may be rounded to the digits that it shows."""
    half_a_digit = Decimal(10) ** int(value.as_tuple().exponent) / 2
    if kind != "mean":
        return half_a_digit
    return max(half_a_digit, abs(value) * Decimal(_MEAN_TOLERANCE), Decimal(scale * _ROUNDING_OF_SUMS))


@rule(Code("enumeration-mismatch", "error", "A column has a value that its enumeration lacks.", "Correct either."))
def enumerations(evidence: Evidence) -> Results:
    """Those that name their column by `about`. A reference to one is checked like any other."""
    owners = {field.id: r.name for r in evidence.published.declared.record_sets for field in r.fields}
    for node in nodes(evidence.document, "recordSet"):
        field = text(node, "about")
        if field not in owners or "Enumeration" not in map(short_type, texts(node, "dataType")):
            continue
        column = _column(evidence, owners[field], field) if evidence.has_data else None
        if column is None:
            yield Unverified("enumeration-mismatch", f"`{field}` could not be read")
            continue
        given = [row.get(f"{node_id(node)}/name") for row in nodes(node, "data")]
        allowed = {value for value in given if isinstance(value, str | int | float)}
        found = queries.counts(*column, most=len(allowed) + 100)
        others = ["over 100 values"] if found is None else [shown(value) for value in found if value not in allowed]
        yield Examined(1, "enumeration")
        if others:
            message = f"`{field}` has {listing(others)}, which `{node_id(node)}` lacks."
            yield Finding("enumeration-mismatch", message, evidence.file, field=field)


@rule(Code("variable-mismatch", "error", "`variableMeasured` and SCHEMA disagree.", "Build again."))
def measured_variables(evidence: Evidence) -> Results:
    """Against SCHEMA, whose fields the rule on arrays compares with every file."""
    stated = {text(node, "propertyID"): node for node in nodes(evidence.document, "variableMeasured")}
    sets = {file_set.name for file_set in evidence.published.declared.array_sets}
    stated = {id: node for id, node in stated.items() if id.partition("/")[0] in sets}
    if not evidence.published.build_info or not stated:
        raise Idle("the Croissant file lists no field of a recording")
    expected = {node["propertyID"]: node for node in variables(evidence.published.release)}
    if not expected:
        yield Unverified("variable-mismatch", "SCHEMA is not at hand")
        return
    yield Examined(len(stated), "field")
    for id in expected | stated:
        if id not in stated or id not in expected:
            message = f"`{id}` is " + ("missing from `variableMeasured`." if id in expected else "not in SCHEMA.")
            yield Finding("variable-mismatch", message, evidence.file, field=id)
            continue
        for key in ("name", "dataType", "arrayShape", "unitText", "disambiguatingDescription"):
            if (given := stated[id].get(key)) != (wanted := expected[id].get(key)):
                message = f"The {key} of `{id}` is {shown(given)}, and by SCHEMA it is {shown(wanted)}."
                yield Finding("variable-mismatch", message, evidence.file, field=id)


@document_rule(
    Code("bad-doi", "warning", "An identifier is no DOI.", "Write it as https://doi.org/10.1234/name."),
    Code("usage-conflict", "warning", "The licence allows what `usageInfo` forbids.", "Choose a licence that agrees."),
    at_build=True,
)
def terms(document: Json, file: str) -> Iterator[Finding]:
    for identifier in map(plain_text, as_list(get(document, "identifier"))):
        if re.match(r"doi:|https?://(dx\.)?doi\.org/", identifier, re.IGNORECASE):
            if not re.search(r"[:/] ?10\.\d{4,}(\.\d+)*(/|%2[Ff])\S", identifier):
                yield Finding("bad-doi", f"{shown(identifier)} is no DOI.", file, field="identifier")
    codes = {text(node, "termCode").replace(":", "_") for node in nodes(document, "usageInfo")}
    if USAGE_TERMS["non-commercial"]["termCode"] in codes:
        licences = [find_licence(plain_text(entry)) for entry in as_list(get(document, "license"))]
        if licences and all(licence and licence.allows_commerce for licence in licences):
            names = listing(licence.name for licence in licences if licence)
            yield Finding("usage-conflict", f"`usageInfo` forbids commercial use, which {names} allows.", file)
