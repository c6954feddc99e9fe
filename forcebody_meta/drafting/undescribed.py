"""Accounts for the files that a draft does not describe whole."""

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import listing
from forcebody_meta.data.infer.patterns import is_split_name
from forcebody_meta.data.tables.left_out import parts_left_out
from forcebody_meta.data.tables.path_lists import one_name_a_row
from forcebody_meta.formats.recording import NotSupported
from forcebody_meta.formats.registry import is_archive, is_code, recording_format, table_format
from forcebody_meta.storage.paths import stem, suffix

from .inference import Outline
from .probes import is_documentation

_IN_PART = "in part"
_DOCUMENTATION = "as documentation"
_NO_READER = "as there is no reader for "
_MOST_FORMATS_APART = 4


def undescribed_files(outline: Outline, document: Json, findings: list[Finding]) -> dict[str, list[str]]:
    """The files that are not described whole, by the reason."""
    described = {path for record_set in outline.record_sets for path in record_set.paths} | outline.companions
    members = ((path, outline.facts.get(path)) for own in outline.members.values() for path in own)
    described |= {path for path, facts in members if facts and facts.layout and not facts.layout.left_out}
    described |= {p for table in document["tables"].values() for p in table.get("splits", {}).get("lists", {}).values()}
    described -= set(parts_left_out(outline.tables.values()))
    sidecars = {finding.file for finding in findings if finding.code == "taken-over"}
    unsupported = {finding.file for finding in findings if finding.code == NotSupported.code}
    reasons: dict[str, list[str]] = {}
    for path in (path for path in outline.paths if path not in described):
        reasons.setdefault(_why_only_listed(path, outline, sidecars, unsupported), []).append(path)
    for name, entry in document["tables"].items():
        for column in entry.get("derive", {}).get("lists", ()):
            listed = one_name_a_row(outline.tables[name], column).table.tuples([column])
            reasons.setdefault(f"by their paths in `{column}`", []).extend(path for (path,) in listed)
    return reasons


def unread_among(undescribed: dict[str, list[str]]) -> list[str]:
    return [path for why, paths in undescribed.items() if why not in (_DOCUMENTATION, _IN_PART) for path in paths]


def coverage_text(outline: Outline, undescribed: dict[str, list[str]]) -> str:
    shards = [path for own in outline.members.values() for path in own if is_archive(path)]
    total, reasons = len(outline.paths) + len(shards), dict(undescribed)
    lines = [f"Files described: {total - sum(map(len, reasons.values())):,} of {total:,}."]
    if in_part := reasons.pop(_IN_PART, None):
        lines.append(f"Described only in part: {listing(in_part, 2)}.")
    unknown = sorted((why for why in reasons if why.startswith(_NO_READER)), key=lambda why: -len(reasons[why]))
    if len(rare := unknown[_MOST_FORMATS_APART:]) > 1:
        formats = listing((why.removeprefix(_NO_READER) for why in rare), 2 * _MOST_FORMATS_APART)
        reasons[_NO_READER + formats] = [path for why in rare for path in reasons.pop(why)]
    lines += [f"Only listed, {why}: {listing(own, 2)}." for why, own in reasons.items()]
    return "\n".join(lines)


def _why_only_listed(path: str, outline: Outline, sidecars: set[str | None], unsupported: set[str | None]) -> str:
    format, facts = recording_format(path), outline.facts.get(path)
    if is_documentation(path) or path in sidecars:
        return _DOCUMENTATION
    if format and not format.is_installed:
        return f"for want of the `{format.extra}` extra"
    if facts and facts.layout and not facts.layout.left_out:
        return "as too few of their kind for a set (an entry under `arrays` makes one)"
    if (facts and facts.layout) or any(path in table.passed_over for table in outline.tables.values()):
        return _IN_PART
    if path in unsupported or (facts and facts.problem and facts.problem[0] == NotSupported.code):
        return "as a variant that is not supported"
    if facts and facts.problem:
        return "as damaged" if outline.store.size_of(path) else "as empty"
    if suffix(path).lower() == ".txt" and is_split_name(stem(path)):
        return "though named for a split, as their lines were not matched to rows"
    if is_code(path):
        return "as code"
    if table_format(path) or suffix(path).lower() == ".txt":
        return "as no table was found in them"
    return _NO_READER + (f"`{suffix(path)}`" if suffix(path) else "files without an extension")
