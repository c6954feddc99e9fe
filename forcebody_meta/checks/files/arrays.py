"""The rule on recordings: that their fields are those which SCHEMA gives."""

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.shapes import contradictions, dimension_sizes, oddities, survey_set
from forcebody_meta.data.recordings.stated import MIXED, mixed_channels, mixed_units
from forcebody_meta.data.scan.scanner import is_examined, layouts_of


@rule("missing-field", "wrong-shape", "wrong-dtype", "odd-file", "mixed-units", "mixed-channels")
def fields(evidence: Evidence) -> Results:
    if not evidence.release.array_sets:
        raise Idle("nothing to check: there are no array files")
    for file_set in evidence.release.array_sets:
        members = evidence.published.members(file_set)
        found = survey_set([field.name for field in file_set.fields], layouts_of(members, evidence.facts))
        sizes = dimension_sizes(file_set, found, evidence.tables)
        yield from contradictions(file_set, found, sizes)
        if not evidence.published.build_info:
            yield from oddities(found, file_set.fields, sizes)
        elif unlisted := sorted(set(found.forms) - {field.name for field in file_set.fields}):
            for name in (n for n in unlisted if not found.is_opaque and not found.is_incidental(n)):
                yield Finding(
                    "odd-file", f"It has `{name}`, which SCHEMA lacks.", found.paths[found.holders(name).argmax()]
                )
        yield from mixed_units([f for f in file_set.fields if f.unit in ("", MIXED)], found)
        yield from mixed_channels(found)
        yield Examined(len(found.paths), "file")
        unread = sum(path not in evidence.facts for path in members)
        unread += max((file_set.count or 0) - len(members), 0) if file_set.archives else 0
        listed = sum(path in evidence.facts and not is_examined(evidence.facts[path]) for path in members)
        unknown = sum(format_for(path, file_set.format) is None for path in members)
        reasons = {
            f"{counted(unread, 'file')} of `{file_set.name}` not downloaded": unread,
            f"no SCHEMA file describes `{file_set.name}`": not file_set.fields,
            f"{counted(listed, 'file')} of `{file_set.name}` only listed, for want of an extra": listed,
            f"{counted(unknown, 'file')} of `{file_set.name}` in a format that may need a plug-in": unknown,
            f"`{file_set.name}` is pickled": found.is_opaque,
        }
        for reason in (reason for reason, applies in reasons.items() if applies):
            yield from (
                Unverified(code, reason)
                for code in ("missing-field", "wrong-shape", "wrong-dtype", "mixed-units", "mixed-channels")
            )
        if unread:
            yield from (Unverified(code, next(iter(reasons))) for code in ("damaged-array", "odd-file", "lfs-pointer"))
