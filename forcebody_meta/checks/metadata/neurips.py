"""A venue's profile. What it asks, and how gravely, is data in `metadata/profiles/`."""

import re

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import plain_text
from forcebody_meta.core.resources import bundled, bundled_json
from forcebody_meta.core.text import human_size, listing
from forcebody_meta.croissant.jsonld import prose
from forcebody_meta.croissant.locating import is_url

_POINTS_AT_SAMPLE = re.compile(r"\b(sample|subset)\b[^\n]{0,120}(https?://|\]\()|https?://\S*sample", re.I)


def profile_names() -> list[str]:
    return sorted(path.stem for path in bundled("metadata/profiles").glob("*.json"))


@rule(
    Code(
        "neurips-field", "error", "A minimal RAI or provenance field is absent.", "Add it, under `rai` or `provenance`."
    ),
    Code("neurips-url", "warning", "The venue's checker cannot follow a relative URL.", "Set `dataset.hub`."),
    Code(
        "neurips-sample",
        "warning",
        "A release above 4 GB links to no sample.",
        "Make one with `sample`, and link it in the card.",
    ),
)
def profile(evidence: Evidence) -> Results:
    if evidence.options.profile is None:
        raise Idle("only with --profile")
    asked = bundled_json(f"metadata/profiles/{evidence.options.profile}.json")
    document, file, published = evidence.document, evidence.file, evidence.published
    yield Examined(1, "Croissant file")
    for key, severity in asked["fields"].items():
        if document.get(key) is not False and not plain_text(document.get(key)).strip():
            yield Finding("neurips-field", f"`{key}` is missing or empty.", file, field=key, severity=severity)
    relative = [f.id for f in published.declared.files if not f.containers and not is_url(f.url)]
    relative += [s.id for s in published.declared.file_sets if not s.containers]
    if relative:
        yield Finding(
            "neurips-url", f"These have no absolute URL: {listing(relative)}.", file, severity=asked["absolute_urls"]
        )
    if not evidence.has_data:
        yield Unverified("neurips-sample", "the data is not at hand")
        return
    size = sum(evidence.store.files[path].size for path in published.paths)
    words = "\n".join([published.card.body if published.card else "", *(text for _, _, text in prose(document))])
    has_sample = _POINTS_AT_SAMPLE.search(words) or any(re.match(r"samples?[/.]", p) for p in published.paths)
    if size > asked["sample"]["above_bytes"] and not has_sample:
        message = f"The release has {human_size(size)}, and nothing links to a small sample."
        yield Finding("neurips-sample", message, file, severity=asked["sample"]["severity"])
