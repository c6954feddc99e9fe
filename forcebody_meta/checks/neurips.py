"""The NeurIPS Evaluations & Datasets profile."""

import re

from ..findings import Finding
from ..model import plain_text
from ..read.jsonld import prose
from ..read.locating import is_url
from ..text import human_size, listing
from ..vocabulary import NEURIPS_FIELDS
from .evidence import Evidence
from .results import Examined, Idle, Results, Unverified

RAISED_TO_ERRORS = {"placeholder", "missing-property", "no-record-set"}
_SAMPLE_ABOVE = 4 * 10**9
_POINTS_AT_SAMPLE = re.compile(r"\b(sample|subset)\b[^\n]{0,120}(https?://|\]\()|https?://\S*sample", re.I)


def profile(evidence: Evidence) -> Results:
    if evidence.options.profile != "neurips":
        raise Idle("only with --profile neurips")
    document, file, published = evidence.document, evidence.file, evidence.published
    yield Examined(1, "Croissant file")
    for key in NEURIPS_FIELDS:
        if document.get(key) is not False and not plain_text(document.get(key)).strip():
            yield Finding("neurips-field", f"`{key}` is missing or empty.", file, field=key)
    relative = [f.id for f in published.declared.files if not f.containers and not is_url(f.url)]
    relative += [s.id for s in published.declared.file_sets if not s.containers]
    if relative:
        yield Finding("neurips-url", f"These have no absolute URL: {listing(relative)}.", file)
    if not evidence.has_data:
        yield Unverified("neurips-sample", "the data is not at hand")
        return
    size = sum(evidence.store.files[path].size for path in published.paths)
    words = "\n".join([published.card.body if published.card else "", *(text for _, _, text in prose(document))])
    has_sample = _POINTS_AT_SAMPLE.search(words) or any(re.match(r"samples?[/.]", p) for p in published.paths)
    if size > _SAMPLE_ABOVE and not has_sample:
        yield Finding(
            "neurips-sample", f"The release has {human_size(size)}, and nothing links to a small sample.", file
        )
