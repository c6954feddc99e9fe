"""Mends those faults of a hand-made Croissant file that have one right answer, and says which it mended."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import FileObject, FileSet, Json
from forcebody_meta.core.text import as_list, claim, listing, slug
from forcebody_meta.core.vocabulary import NO_DIGEST, STANDARD_CONTEXT
from forcebody_meta.croissant.jsonld import all_fields, get, key_of, node_id, nodes, structure, target, text, texts
from forcebody_meta.croissant.locating import expanded, is_url
from forcebody_meta.croissant.published import Published
from forcebody_meta.croissant.sums import hex_digest
from forcebody_meta.formats.registry import FORMATS, declared_format, format_named
from forcebody_meta.formats.tabular.text_stream import Decoding, unpacked_blocks
from forcebody_meta.storage.paths import included

_WELL_KNOWN_CONTEXT = re.compile(r"https?://(www\.)?(schema\.org|mlcommons\.org/croissant)(/\S*)?")
_TERMS = (
    *("distribution", "recordSet", "field", "subField", "source", "references", "dataType", "includes", "key"),
    *("contentUrl", "encodingFormat", "containedIn", "name", "description", "sha256", "md5"),
)

Mended = Iterator[tuple[str, str]]  # what was done, and to which node


def repaired(published: Published) -> tuple[Json, list[Finding]]:
    document = copy.deepcopy(published.declared.document)
    done: dict[str, list[str]] = {}
    for what, name in (*_context(document), *_terms(document), *_files(document, published), *_nodes(document)):
        done.setdefault(what, []).append(name)
    return document, [
        Finding("repaired", f"{what}: {listing(dict.fromkeys(f'`{name}`' for name in names))}.", published.croissant)
        for what, names in done.items()
    ]


def _context(document: Json) -> Mended:
    parts = as_list(document.get("@context"))
    if any(isinstance(part, str) and not _WELL_KNOWN_CONTEXT.fullmatch(part) for part in parts):
        return
    given = {term: meaning for part in parts if isinstance(part, dict) for term, meaning in part.items()}
    language = given.get("@language") if isinstance(given.get("@language"), str) else "en"
    standard = STANDARD_CONTEXT | {"@language": language}
    # A term such as "name": "schema:name" says what `@vocab` says already.
    own = {term: meaning for term, meaning in given.items() if meaning not in (f"schema:{term}", f"sc:{term}")}
    document["@context"] = own | standard
    used = {key for node in structure(document) for key in node} | {"@language", "@vocab", "cr", "sc"}
    used |= {key.partition(":")[0] for key in document}
    for term in (term for term in standard if term in used and given.get(term) != standard[term]):
        if term != "containedIn":  # which Croissant 1.0 leaves to schema.org
            yield "The standard context is used, which mends", term


def _terms(document: Json) -> Mended:
    for node in list(structure(document)):
        for term in _TERMS:
            if (key := key_of(node, term)) not in (None, term):
                node[term] = node.pop(str(key))
                if key != f"cr:{term}" and key != f"sc:{term}":
                    yield "Terms are spelt as Croissant spells them", str(key)


def _files(document: Json, published: Published) -> Mended:
    holders = {one.id: one for one in published.declared.distribution}
    fields = [field for record_set in nodes(document, "recordSet") for field in all_fields(record_set)]
    for node in nodes(document, "distribution"):
        holder = holders[node_id(node)]
        own = [f["source"] for f in fields if isinstance(f.get("source"), dict) and target(f["source"]) == holder.id]
        paths = published.members(holder) if isinstance(holder, FileSet) else [holder.path or holder.url]
        mends = [*_kind(node, holder), *(_media_type(node, paths[0]) if own and paths else ())]
        mends += _set(node, holder, published) if isinstance(holder, FileSet) else _file(node, holder, published)
        if own and paths and _is_json_list(published, paths[0], node):
            mends += _json_columns(own)
        kind = "fileSet" if isinstance(holder, FileSet) else "fileObject"
        for source in (source for source in own if kind not in source and {"fileSet", "fileObject"} & set(source)):
            source[kind] = source.pop("fileSet", None) or source.pop("fileObject")
            mends.append("Sources say rightly whether they read a file or a file set")
        yield from ((what, holder.id) for what in mends)


def _kind(node: Json, holder: FileObject | FileSet) -> Iterator[str]:
    kind = "cr:FileSet" if isinstance(holder, FileSet) else "cr:FileObject"
    if kind not in texts(node, "@type"):
        node["@type"] = kind
        yield f"The type is {kind}"


def _media_type(node: Json, path: str) -> Iterator[str]:
    format = FORMATS.get(declared_format(path, texts(node, "encodingFormat")) or "")
    if format and format.mlcroissant and format.media_type not in texts(node, "encodingFormat"):
        node["encodingFormat"] = format.media_type
        yield f"The media type is {format.media_type}, the spelling that mlcroissant reads"


def _file(node: Json, file: FileObject, published: Published) -> Iterator[str]:
    is_here = file.path is not None and published.store.has(file.path)
    if is_here and not is_url(file.url) and not file.containers and file.url != file.path:
        node["contentUrl"] = file.path
        yield "`contentUrl` is the path at which the file was found"
    if is_here and is_url(file.url) and file.containers:
        del node["containedIn"]
        yield "A file with an address of its own is in no container"
    given = {algorithm: node[algorithm] for algorithm in ("sha256", "md5") if algorithm in node}
    digests = {algorithm: hex_digest(str(digest), algorithm) for algorithm, digest in given.items()}
    if file.is_repository and not given:
        node["sha256"] = NO_DIGEST
        yield "A repository has the usual stand-in for the digest that mlcroissant demands"
    elif is_here and not (digests and all(digests.values())) and not file.containers:
        yield "`build` computes the digest, which was missing or malformed"
    elif not file.is_repository and any(digest not in (None, given[name]) for name, digest in digests.items()):
        node |= {algorithm: digest for algorithm, digest in digests.items() if digest}
        yield "The digest is in lower-case hex"


def _set(node: Json, file_set: FileSet, published: Published) -> Iterator[str]:
    inside = [path[len(file_set.root) :] for path in published.members(file_set)]
    if not inside or (texts(node, "includes") and included(file_set.includes, inside) == inside):
        return
    patterns = [p for p in expanded(file_set.includes) if included([p], inside) and "**" not in p]
    node["includes"] = patterns[0] if len(patterns) == 1 else patterns
    node.pop("contentUrl", None)
    yield "`includes` has only patterns that mlcroissant understands"


def _is_json_list(published: Published, path: str, node: Json) -> bool:
    format = format_named(declared_format(path, texts(node, "encodingFormat")))
    if not (format.kind == "table" and format.document) or not published.store.has(path):
        return False
    try:
        with published.store.open(path) as file:
            blocks = unpacked_blocks(path, file)
            return next(Decoding(path, None).utf8(next(blocks, b""), blocks), b"").lstrip().startswith(b"[")
    except Unreadable:
        return False


def _json_columns(sources: list[Json]) -> Iterator[str]:
    for source in sources:
        if re.fullmatch(r"[^.']+", column := text(source.get("extract"), "column")):
            step = f".{column}" if re.fullmatch(r"[A-Za-z_]\w*", column, re.A) else f"['{column}']"
            source["extract"] = {"jsonPath": f"$[*]{step}"}
            yield "Columns of a JSON file are JSON paths, as mlcroissant demands"


def _nodes(document: Json) -> Mended:
    """Each node gets its type and an @id, by which a source's passed-through keys find it."""
    taken = {text(node, "@id") for node in structure(document)}
    for node in nodes(document, "distribution"):
        yield from _identified(node, "", None, taken)
    for record_set in nodes(document, "recordSet"):
        yield from _identified(record_set, "", "cr:RecordSet", taken)
        for field in all_fields(record_set):
            yield from _identified(field, f"{node_id(record_set)}/", "cr:Field", taken)
            references: Any = get(field, "references")
            if isinstance(references, dict) and list(references) == ["@id"]:
                field["references"] = {"field": references}
                yield "`references` has the long form, as the short one crashes mlcroissant", node_id(field)


def _identified(node: Json, prefix: str, kind: str | None, taken: set[str]) -> Mended:
    if not text(node, "@id"):
        node["@id"] = claim(prefix + (slug(text(node, "name").removeprefix(prefix), "./-") or "node"), taken)
        yield "An @id is made from the name", node["@id"]
    if kind and kind not in texts(node, "@type"):
        node["@type"] = kind
        yield f"The type is {kind}", node["@id"]
