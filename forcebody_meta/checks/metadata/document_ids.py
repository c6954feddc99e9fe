"""Rules on the ids of a Croissant document, and on what its fields point at."""

import re
from collections import Counter

from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, Json
from forcebody_meta.core.text import as_list, nearest, suggest
from forcebody_meta.croissant.jsonld import all_fields, get, node_id, nodes, target, text

from .document_rule import Findings, document_rule


@document_rule(
    Code("bad-id", "error", "An @id is repeated or holds whitespace.", "Rename it, and what points at it."),
    Code("dangling-id", "error", "Something points at an @id that is not there.", "Point it at one that is."),
    at_build=True,
)
def identifiers(document: Json, file: str = CROISSANT) -> Findings:
    holders, record_sets = nodes(document, "distribution"), nodes(document, "recordSet")
    fields = [field for record_set in record_sets for field in all_fields(record_set)]
    ids = Counter(text(node, "@id") for node in (*holders, *record_sets, *fields) if "@id" in node)
    names = {text(node, "name") for node in holders if "@id" not in node}  # which mlcroissant refuses in its own words
    for id, times in ids.items():
        if times > 1 or re.search(r"\s", id):
            yield Finding(
                "bad-id", f"The @id `{id}` " + ("is used twice." if times > 1 else "holds whitespace."), file, field=id
            )
    uses = [(node, "containedIn", container) for node in holders for container in as_list(get(node, "containedIn"))]
    uses += [
        (field, term, use) for field in fields for term in ("source", "references") for use in as_list(get(field, term))
    ]
    for node, term, use in uses:
        if target(use) not in ids and target(use) not in names:
            message = f"The `{term}` of `{node_id(node)}` points at `{target(use)}`, which nothing defines."
            yield Finding("dangling-id", message, file, field=node_id(node), fix=suggest(target(use), ids))
    for record_set in record_sets:
        field_ids = [node_id(field) for field in all_fields(record_set)]
        for key in map(node_id, as_list(get(record_set, "key"))):
            if key not in field_ids:
                close = (
                    f"{node_id(record_set)}/{key}"
                    if f"{node_id(record_set)}/{key}" in field_ids
                    else nearest(key, field_ids)
                )
                message = f"The key of `{node_id(record_set)}`, `{key}`, is the @id of none of its fields."
                fix = f"Did you mean `{close}`?" if close else ""
                yield Finding(
                    "dangling-id",
                    message,
                    file,
                    field=key,
                    fix=fix,
                    severity="warning",
                    common="keys are the @id of no field.",
                )


@document_rule(
    Code("repeated-source", "warning", "Two fields read one column.", "Correct the `column` of the one that is named.")
)
def repeated_sources(document: Json, file: str = CROISSANT) -> Findings:
    """A field that was copied from its neighbour, and still reads the neighbour's column."""
    for record_set in nodes(document, "recordSet"):
        plain = [(field, column) for field in nodes(record_set, "field") if (column := _plain_column(field))]
        owners = {column: field for field, column in plain if _last_name(field) == column[1]}
        for field, column in plain:
            if (owner := owners.get(column)) and owner is not field:
                message = f"`{node_id(field)}` reads the column `{column[1]}`, just as `{node_id(owner)}` does."
                yield Finding("repeated-source", message, file, field=node_id(field))


def _plain_column(field: Json) -> tuple[str, str] | None:
    source = get(field, "source")
    column = text(get(source, "extract"), "column")
    return (target(source), column) if column and not get(source, "transform") and not get(source, "format") else None


def _last_name(field: Json) -> str:
    return (text(field, "name") or node_id(field)).rpartition("/")[2]
