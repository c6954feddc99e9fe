"""Faults of the JSON-LD context, after which the file does not mean what it seems to."""

from collections.abc import Iterator

from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, EXTENSION, Json
from forcebody_meta.core.text import in_words, shown
from forcebody_meta.core.vocabulary import STANDARD_CONTEXT
from forcebody_meta.croissant.jsonld import (
    MISSPELT_TERMS,
    has_type,
    nodes,
    remote_contexts,
    short_type,
    structure,
    texts,
    walk,
)

from .document_rule import document_rule

_PREFIXES = ("@vocab", "sc", "cr")
# Without its entry in the context, each is taken for a property of schema.org, which mlcroissant passes over.
NEEDED_TERMS = (
    *("conformsTo", "recordSet", "field", "subField", "dataType", "data", "source", "references"),
    *("fileObject", "fileSet", "includes", "extract", "column", "jsonPath", "fileProperty", "transform", "regex"),
)


@document_rule(
    Code("bad-context", "error", "The context or type hides the whole file.", "Use the standard Croissant context."),
    at_build=True,
    needs_context=False,
)
def context(document: Json, file: str = CROISSANT) -> Iterator[Finding]:
    """Only the first is reported."""
    if fault := next(_faults(document), None):
        yield Finding("bad-context", fault[0], file, fix=fault[1])


def _faults(document: Json) -> Iterator[tuple[str, str]]:
    terms = document.get("@context")
    if remote := remote_contexts(document):
        yield f"The context lies at {remote[0]}.", "Write the context into the file. A remote one is never fetched."
    if not isinstance(terms, dict):
        yield "`@context` is missing, or is not one object.", ""
        return
    for prefix in _PREFIXES:
        if prefix in terms and terms[prefix] != STANDARD_CONTEXT[prefix]:
            message = f"The context gives `{prefix}` as {shown(terms[prefix])}, so no term is recognised."
            yield message, f"Set it to {STANDARD_CONTEXT[prefix]}."
    kinds = [kind for kind in texts(document, "@type") if short_type(kind) == "Dataset" and not kind.startswith("cr:")]
    if not kinds:
        yield f"`@type` is {shown(document.get('@type'))}, not sc:Dataset.", "Set `@type` to sc:Dataset."
    if lacking := _lacking_terms(document, terms):
        entries = ", ".join(f'"{term}": {shown(STANDARD_CONTEXT[term])}'.replace("'", '"') for term in lacking[:3])
        message = f"The context lacks {in_words(f'`{term}`' for term in lacking)}, so {_consequence(lacking)}."
        if len(lacking) > 3:
            entries += ", and so on"
        yield message, f"Add {entries}. `import` writes the standard context."
    with_sources = (node for top in structure(document) for node in (top, *nodes(top, "source")))
    for key in (key for node in with_sources for key in node if key in MISSPELT_TERMS and key not in terms):
        yield f"`{key}` is no Croissant term, so mlcroissant passes it over.", f"Write `{MISSPELT_TERMS[key]}`."
    for path, node in walk({key: value for key, value in document.items() if key != EXTENSION}):
        if path and isinstance(node, dict) and has_type(node, "Dataset") and "@id" in node:
            message = f"`{path[0]}` holds an sc:Dataset with an @id, which mlcroissant may take for the root."
            yield message, "Give it the type prov:Entity."


def _lacking_terms(document: Json, terms: Json) -> list[str]:
    own = [node for top in structure(document) for _, node in walk(_own(top)) if isinstance(node, dict)]
    keys = {key for node in own for key in node}
    names = keys | {name for node in own for term in ("@type", "dataType") for name in texts(node, term)}
    prefixes = {name.partition(":")[0] for name in names if ":" in name} & {"sc", "dct"}
    needed = ["@language", "@vocab", "cr", *sorted(prefixes), *(term for term in NEEDED_TERMS if term in keys)]
    needed += ["dct"] if terms.get("conformsTo") == STANDARD_CONTEXT["conformsTo"] and "conformsTo" in keys else []
    return [term for term in dict.fromkeys(needed) if term not in terms]


def _own(node: Json) -> Json:
    """Its keys, and the content of only those that are Croissant's own."""
    return {key: value if key in ("source", "references", "@type", "dataType") else None for key, value in node.items()}


def _consequence(lacking: list[str]) -> str:
    if "recordSet" in lacking:
        return "mlcroissant sees no record set"
    if "conformsTo" in lacking or "dct" in lacking:
        return "mlcroissant does not see the version, and takes the file for Croissant 0.8"
    return "mlcroissant crashes" if lacking == ["@language"] else "mlcroissant does not recognise what the file says"
