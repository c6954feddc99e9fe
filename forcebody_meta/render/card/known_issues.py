"""The findings on the data's quality that its authors have accepted, for those who will use it."""

from forcebody_meta.core.codes import lookup, topic_of
from forcebody_meta.core.text import as_list, code_span, in_words
from forcebody_meta.source.specs import SourceSpec

# Not privacy: to name the file, or to give the reason, would point at what is sensitive.
_TOPICS_OF_QUALITY = ("Files", "Tables", "Recordings", "Values")


def known_issues(spec: SourceSpec) -> str:
    """A Markdown list, empty if there are none."""
    entries = [*spec.accept, *({"code": code, "reason": reason} for code, reason in spec.ignore.items())]
    lines = []
    for entry in entries:
        if topic_of(entry["code"]) in _TOPICS_OF_QUALITY:
            places = [code_span(name) for key in ("field", "file") for name in as_list(entry.get(key))]
            where = f" in {in_words(places)}" if places else ""
            reason = " ".join(entry["reason"].split())
            lines.append(f"- `{entry['code']}`{where}: {lookup(entry['code']).meaning} The authors say: {reason}")
    return "\n".join(lines)
