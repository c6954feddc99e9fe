"""Rules on whether mlcroissant can load what a Croissant document describes."""

import re

from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, EXTENSION, Json
from forcebody_meta.core.text import as_list, listing
from forcebody_meta.croissant.jsonld import all_fields, get, has_type, node_id, nodes, target, text, texts
from forcebody_meta.storage.paths import is_safe

from .document_rule import Findings, document_rule

_READABLE = {
    "text/csv",
    "text/tab-separated-values",
    "application/x-parquet",
    "application/json",
    "application/jsonlines",
}


@document_rule(
    Code("no-record-set", "warning", "Nothing loads through the file.", "Describe a table or a set of array files."),
    Code("unloadable-file-set", "warning", "No record set reads a file set.", "In a source, `records: true` adds one."),
)
def loadability(document: Json, file: str = CROISSANT) -> Findings:
    fields = [field for record_set in nodes(document, "recordSet") for field in all_fields(record_set)]
    used = {target(get(field, term)) for field in fields for term in ("source", "references")}
    used |= {target(c) for node in nodes(document, "distribution") for c in as_list(get(node, "containedIn"))}
    if not fields:
        yield Finding("no-record-set", "It has no record set with fields, so nothing loads through it.", file)
    has_sources = any(get(field, "source") for field in fields)  # if not, any set may be meant
    # In a release of ours that is its author's choice, or a type that mlcroissant cannot read.
    severity = "note" if EXTENSION in document else ""
    for node in nodes(document, "distribution"):
        if has_type(node, "FileSet") and node_id(node) not in used and (has_sources or not fields):
            message = f"No record set reads the file set `{node_id(node)}`, so nothing can load it."
            common = "file sets are read by no record set, so nothing can load them."
            yield Finding("unloadable-file-set", message, file, field=node_id(node), severity=severity, common=common)


@document_rule(
    Code("mlcroissant-trap", "warning", "Stock mlcroissant mishandles a construct.", "Use the form that it loads."),
    Code("tag-clone", "note", "File sets are cloned at a tag.", "Name a branch in the URL, as `build` does."),
)
def mlcroissant_traps(document: Json, file: str = CROISSANT) -> Findings:
    """What validates, and then goes wrong in mlcroissant."""

    def trap(node: Json, message: str, fix: str) -> Finding:
        id, common = node_id(node), f"nodes have one fault: {message}"
        return Finding("mlcroissant-trap", f"`{id}`: {message}", file, field=id, fix=fix, common=common)

    terms = document.get("@context", {})
    fields = [field for record_set in nodes(document, "recordSet") for field in all_fields(record_set)]
    columns_from = {target(get(f, "source")) for f in fields if get(get(get(f, "source"), "extract"), "column")}
    for node in nodes(document, "distribution"):
        formats = texts(node, "encodingFormat")
        if get(node, "excludes"):
            yield trap(node, "mlcroissant ignores `excludes`.", "Narrow `includes` instead.")
        for pattern in texts(node, "includes"):
            if not is_safe(pattern):
                yield Finding("unsafe-path", f"`{pattern}` leads out of the release.", file, field=node_id(node))
            elif re.search(r"\*\*/|^\./|\{.*,.*\}|^\['", pattern):
                yield trap(
                    node, f"mlcroissant misses files with `{pattern}`.", "Use only `*`, which crosses folders there."
                )
        if node_id(node) in columns_from and not _READABLE & set(formats) and not any("arff" in f for f in formats):
            yield trap(
                node,
                f"mlcroissant reads no columns from {listing(formats)}.",
                f"Use one of {listing(sorted(_READABLE))}.",
            )
        if (
            re.search(r"/datasets/[^/]+/[^/]+/(tree/(?!refs%2F)|resolve/)", text(node, "contentUrl"))
            and "git+https" in formats
        ):
            yield trap(node, "mlcroissant cannot clone this URL.", "End it in /tree/refs%2Fheads%2F and a branch.")
        elif "git+https" in formats and "/tree/refs%2Ftags%2F" in text(node, "contentUrl"):
            message = "mlcroissant clones a tag for the file sets. If the tag is annotated, it crashes or loads main."
            yield Finding("tag-clone", message, file, field=node_id(node))
    if both := [node_id(node) for node in nodes(document, "distribution") if get(node, "md5") and get(node, "sha256")]:
        message = f"mlcroissant verifies only the md5, and not the sha256, of {listing((f'`{id}`' for id in both), 3)}."
        yield Finding("mlcroissant-trap", message, file, field=both[0], fix="Keep the sha256 alone.")
    for field in fields:
        references = get(field, "references")
        if isinstance(references, dict) and list(references) == ["@id"]:
            yield trap(
                field, "mlcroissant crashes on this short form of `references`.", 'Write {"field": {"@id": ...}}.'
            )
        for term in ("isArray", "arrayShape"):
            if term in field and term not in terms:
                yield trap(
                    field,
                    f"the context lacks `{term}`, so it is ignored.",
                    f'Add "{term}": "cr:{term}" to the context.',
                )
