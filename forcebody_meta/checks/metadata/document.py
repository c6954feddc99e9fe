"""Rules on the Croissant document alone. `build` runs them on what it is about to write."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, EXTENSION, Json
from forcebody_meta.core.text import as_list, counted, listing, nearest, shown, suggest
from forcebody_meta.core.vocabulary import PLACEHOLDER, RAI, RAI_ONE, RAI_RENAMED, STANDARD_CONTEXT
from forcebody_meta.croissant.jsonld import all_fields, get, has_type, node_id, nodes, prose, target, text, texts
from forcebody_meta.croissant.locating import HUB_URL, URL_STAND_IN, is_url, joined
from forcebody_meta.croissant.sums import hex_digest
from forcebody_meta.storage.paths import is_safe

from .context import context as context
from .document_rule import document_rule

_REQUIRED = ("name", "description", "conformsTo", "license", "url", "creator", "datePublished", "distribution")
_PINNED_BY_NAME = ("main", "master")
_READABLE = {
    "text/csv",
    "text/tab-separated-values",
    "application/x-parquet",
    "application/json",
    "application/jsonlines",
}

Findings = Iterator[Finding]


@document_rule(
    Code("missing-property", "warning", "A required property is absent.", "Add it; in a source, under `dataset`."),
    Code("invalid-property", "warning", "A version or date has the wrong form.", "Correct it."),
    at_build=True,
)
def properties(document: Json, file: str = CROISSANT) -> Findings:
    for name in _REQUIRED:
        if not (get(document, name) or document.get(f"dct:{name}")):
            severity = "error" if name == "name" else ""
            message, common = f"Croissant requires `{name}`.", "properties that Croissant requires are absent."
            yield Finding("missing-property", message, file, field=name, severity=severity, common=common)
    for name in ("license", "url", "citeAs"):
        if text(document, name) == "None":
            yield Finding(
                "placeholder", f"`{name}` is the word None.", file, field=name, common="properties are the word None."
            )
    version = get(document, "version")
    if version is not None and not re.fullmatch(r"\d+\.\d+\.\d+([-+].*)?", str(version)):
        yield Finding(
            "invalid-property", f"`version` is {shown(version)}, not MAJOR.MINOR.PATCH.", file, field="version"
        )
    for name in ("datePublished", "dateCreated", "dateModified"):
        if get(document, name) and not _is_date(text(document, name)):
            message = f"`{name}` is {shown(get(document, name))}, not an ISO 8601 date."
            yield Finding("invalid-property", message, file, field=name)


def _is_date(value: str) -> bool:
    try:
        return bool(re.fullmatch(r"\d{4}(-\d\d)?", value) or date.fromisoformat(value[:10]))
    except ValueError:
        return False


@document_rule(
    Code("unknown-rai-key", "error", "An RAI key is misspelt, so tools ignore it.", "Correct it."),
    Code("rai-value", "error", "An RAI value has the wrong form.", "Join the texts: mlcroissant keeps only one."),
    at_build=True,
)
def rai_properties(document: Json, file: str = CROISSANT) -> Findings:
    given, meant = document.get("@context", {}).get("rai"), STANDARD_CONTEXT["rai"]
    if given != meant and any(key.startswith("rai:") for key in document):
        what = "lacks the prefix `rai`" if given is None else f"gives `rai` as {shown(given)}"
        message = f"The context {what}, so a JSON-LD parser does not take its keys for RAI properties."
        yield Finding(
            "unknown-rai-key", message, file, field="@context", fix=f'Write "rai": "{meant}" there.', severity="warning"
        )
    for key, value in document.items():
        name = key.removeprefix("rai:")
        if key in RAI and key not in document.get("@context", {}):
            yield Finding("unknown-rai-key", f"`{key}` lacks its prefix.", file, field=key, fix=f"Write `rai:{key}`.")
        elif not key.startswith("rai:"):
            continue
        elif name in RAI_RENAMED:
            message = f"`{key}` occurs in Croissant's own texts, but the property is `rai:{RAI_RENAMED[name]}`."
            yield Finding(
                "unknown-rai-key", message, file, field=key, fix=f"Write `rai:{RAI_RENAMED[name]}`.", severity="warning"
            )
        elif name not in RAI:
            fix = suggest(key, [f"rai:{known}" for known in RAI])
            yield Finding("unknown-rai-key", f"`{key}` is no RAI property.", file, field=key, fix=fix)
        elif name in RAI_ONE and isinstance(value, list) and len(value) > 1:
            yield Finding("rai-value", f"`{key}` takes one text, and has {len(value)}.", file, field=key)
        elif name == "hasSyntheticData" and not isinstance(value, bool):
            fix = "Write true or false, without quotes."
            yield Finding("rai-value", f"`{key}` is {shown(value)}.", file, field=key, fix=fix, severity="warning")


def placeholders(document: Json, file: str = CROISSANT) -> Findings:
    for label, _, words in prose(document):
        if found := PLACEHOLDER.search(words):
            yield Finding("placeholder", f"`{label}` still says {found[0]}.", file, field=label)
    urls = (text(node, "contentUrl") for node in nodes(document, "distribution"))
    stand_ins = Counter(found[1] for found in map(URL_STAND_IN.match, urls) if found)
    for stand_in, times in stand_ins.items() if EXTENSION not in document else ():
        message = f"The `contentUrl` of {counted(times, 'file')} starts with {shown(stand_in)}, which leads nowhere."
        yield Finding("placeholder", message, file, field="distribution", fix="Write the address, or a relative path.")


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
        own = [node_id(field) for field in all_fields(record_set)]
        for key in map(node_id, as_list(get(record_set, "key"))):
            if key not in own:
                close = f"{node_id(record_set)}/{key}" if f"{node_id(record_set)}/{key}" in own else nearest(key, own)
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


@rule(Code("repository-not-hashed", "note", "A git repository has no digest.", "A checksum list can cover its files."))
def repositories(evidence: Evidence) -> Results:
    document = evidence.document
    has_list = evidence.published.sums or evidence.published.build_info
    for node in (node for node in nodes(document, "distribution") if "git+https" in texts(node, "encodingFormat")):
        yield Examined(1, "repository")
        if not has_list:
            message = f"`{node_id(node)}` is a git repository, which has no digest."
            yield Finding("repository-not-hashed", message, evidence.file, field=node_id(node))


@rule("unsafe-path")
def paths_stay_inside(evidence: Evidence) -> Results:
    """On the web, `../data/a.csv` is an address like any other. It is never looked for on this machine."""
    file = evidence.file
    for node in nodes(evidence.document, "distribution"):
        url = text(node, "contentUrl")
        if not url or has_type(node, "FileSet") or "git+https" in texts(node, "encodingFormat"):
            continue
        is_path = not is_url(url) and evidence.store.url is None
        if url.startswith("file:") or (is_path and not is_safe(joined(file[: file.rfind("/") + 1], url))):
            yield Finding("unsafe-path", f"`{url}` leads out of the release.", file, field=node_id(node))
    yield Examined(1, "Croissant file")


@document_rule(
    Code("bad-digest", "error", "A sha256 or md5 is no digest.", "Give the file's digest in lower-case hex."),
)
def digests(document: Json, file: str = CROISSANT) -> Findings:
    for node in (n for n in nodes(document, "distribution") if not has_type(n, "FileSet")):
        id = node_id(node)
        if "git+https" in texts(node, "encodingFormat"):
            continue
        for algorithm in ("sha256", "md5"):
            given = get(node, algorithm)
            if given is not None and not hex_digest(str(given), algorithm):
                yield Finding(
                    "bad-digest",
                    f"The {algorithm} of `{id}` is {shown(given)}, which is no digest.",
                    file,
                    field=id,
                    common="files have a sha256 or md5 that is no digest.",
                )
            elif given is not None and re.fullmatch("[0-9A-F]*[A-F][0-9A-F]*", str(given)):
                fix = "Write it in lower case."
                yield Finding(
                    "bad-digest", f"mlcroissant refuses the upper-case {algorithm} of `{id}`.", file, field=id, fix=fix
                )


@document_rule(Code("unpinned-url", "warning", "A URL follows a branch.", "Point it at the version's tag."))
def pinned_urls(document: Json, file: str = CROISSANT) -> Findings:
    moving = []
    for node in nodes(document, "distribution"):
        url = text(node, "contentUrl")
        hub = HUB_URL.match(url)
        on_a_branch = hub["revision"] in _PINNED_BY_NAME if hub else re.search(r"github.*/(main|master)/", url)
        if on_a_branch and (get(node, "sha256") or get(node, "md5")):
            moving.append(node_id(node))
    if moving:
        message = (
            f"A branch, which moves, is in {counted(len(moving), 'URL')} with a fixed digest: {listing(moving, 3)}."
        )
        yield Finding("unpinned-url", message, file)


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
def stock_traps(document: Json, file: str = CROISSANT) -> Findings:
    """What validates, and then goes wrong in stock mlcroissant."""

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
