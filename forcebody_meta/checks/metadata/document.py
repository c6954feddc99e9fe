"""Rules on the properties of the Croissant document. `build` runs them on what it is about to write."""

import re
from collections import Counter
from datetime import date

from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, EXTENSION, Json
from forcebody_meta.core.text import counted, shown, suggest
from forcebody_meta.core.vocabulary import PLACEHOLDER, RAI, RAI_ONE, RAI_RENAMED, STANDARD_CONTEXT
from forcebody_meta.croissant.jsonld import get, nodes, prose, text
from forcebody_meta.croissant.locating import URL_STAND_IN

from .document_rule import Findings, document_rule

_REQUIRED = ("name", "description", "conformsTo", "license", "url", "creator", "datePublished", "distribution")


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
        if match := PLACEHOLDER.search(words):
            yield Finding("placeholder", f"`{label}` still says {match[0]}.", file, field=label)
    urls = (text(node, "contentUrl") for node in nodes(document, "distribution"))
    stand_ins = Counter(match[1] for match in map(URL_STAND_IN.match, urls) if match)
    for stand_in, times in stand_ins.items() if EXTENSION not in document else ():
        message = f"The `contentUrl` of {counted(times, 'file')} starts with {shown(stand_in)}, which leads nowhere."
        yield Finding("placeholder", message, file, field="distribution", fix="Write the address, or a relative path.")
