"""Personal data and secrets in cells, names and headers. No finding repeats what it found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding
from forcebody_meta.core.personal import EMAIL, HOME, TELLTALES, personal_field, redacted
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.profiles.sets import SetProfile
from forcebody_meta.data.tables import queries
from forcebody_meta.formats.registry import recording_format, table_format

from .searching import Hit, Search, Searcher
from .sweep import Sweep

_TELLTALES = {Search(telltale.pattern, telltale.hint): telltale for telltale in TELLTALES}
_NAME_COLUMN = re.compile(r"(patient|participant)[\W_]?name", re.I)  # a `subject_name` is often a school subject
_MOST_APART = 3


class _Seen(NamedTuple):
    code: str
    what: str
    holder: str
    field: str | None
    file: str
    line: int | None = None


@rule(
    Code(
        "personal-data",
        "warning",
        "Data, a name or a header holds personal data.",
        "Remove it, or say why it may stay under `accept`.",
    ),
    Code(
        "secret", "warning", "Something looks like an access token or a private key.", "Revoke it, and then remove it."
    ),
)
def exposure(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    contents, searcher = inspection.contents, Searcher(list(_TELLTALES))
    profiles = [*(cohort.profile for cohort in inspection.cohorts.values()), inspection.lone]
    paths = {path for profile in profiles for path in profile.paths}
    sweep = Sweep(contents, searcher, evidence.at_hand, paths)
    in_data = {*paths, *(p for own, _ in inspection.tables for p in own.paths)}
    # Outputs repeat the source and the tables. The Croissant file has a rule of its own.
    left_out = evidence.published.metadata_paths - ({"README.md"} | in_data)
    hits = [hit for hit in sweep.hits(left_out) if _is_unmeant(hit, in_data)]
    told = {(hit.file, hit.search) for hit in hits}
    for profile in profiles:
        hits += [hit for hit in _in_fields(profile, searcher) if (hit.file, hit.search) not in told]
    seen = [
        _Seen(*_TELLTALES[hit.search][:2], f"`{hit.field}`" if hit.field else hit.part, hit.field, hit.file, hit.line)
        for hit in hits
    ]
    seen += chain(_name_columns(inspection), *map(_personal_fields, profiles))
    yield from _grouped(seen, Accepted.by(contents.release))
    yield Examined(len(contents.paths), "file")
    for profile in profiles:
        for path, _, why in profile.unexamined:
            searcher.unsearched[f"a field is {why}"].append(path)
    yield from (Unverified(code, redacted(gap)) for code in ("personal-data", "secret") for gap in searcher.gaps())


def _is_unmeant(hit: Hit, in_data: set[str]) -> bool:
    """A README, a licence or a sidecar gives an address so that people can write to it."""
    is_data = hit.file in in_data or recording_format(hit.file) or table_format(hit.file) not in (None, "json")
    if is_data or hit.line is None:
        return True
    return _TELLTALES[hit.search] is not EMAIL and not (_TELLTALES[hit.search] is HOME and hit.file.endswith(".md"))


def _texts(profile: SetProfile) -> Iterator[tuple[str, int, object]]:
    for name, column in profile.scalars.items():
        if column.values.dtype == object or name.startswith("gps"):
            yield from ((name, file, value) for file, value in zip(column.files, column.values.tolist(), strict=True))
    for name, column in profile.texts.items():
        for file, items in zip(column.files, column.values, strict=True):
            yield from ((name, file, item) for item in items)


def _in_fields(profile: SetProfile, searcher: Searcher) -> Iterator[Hit]:
    texts = list({value for _, _, value in _texts(profile) if isinstance(value, str)})
    found = defaultdict(list)
    for at, search, _ in searcher.in_strings(texts):
        found[texts[at]].append(search)
    for name, file, value in _texts(profile) if found else ():
        yield from (Hit(search, "", profile.paths[file], field=name) for search in found.get(str(value), ()))


def _personal_fields(profile: SetProfile) -> Iterator[_Seen]:
    names = {name for name in (*profile.scalars, *profile.texts) if personal_field(name, "Someone")}
    for name, file, value in _texts(profile) if names else ():
        if name in names and (what := personal_field(name, value)) and name != "gps_longitude":
            yield _Seen("personal-data", what, f"`{name}`", name, profile.paths[file])


def _name_columns(inspection: Inspection) -> Iterator[_Seen]:
    for _, table in inspection.tables:
        for name in (name for name, column in table.flat.items() if _NAME_COLUMN.fullmatch(name)):
            is_a_name = queries.python_test(lambda value: personal_field("patient_name", value))
            for row in queries.first_rows(table, name, is_a_name, MOST_PER_COLUMN).values():
                yield _Seen("personal-data", "a person's name", f"`{name}`", name, *table.place(row))


def _grouped(seen: Iterable[_Seen], accepted: Accepted) -> Iterator[Finding]:
    groups = defaultdict(list)
    for one in dict.fromkeys(seen):
        groups[one.code, one.what, one.holder, accepted.reason(one.code, one.file, one.field)].append(one)
    for (code, what, holder, reason), alike in groups.items():
        for first, *others in [alike] if len(alike) > _MOST_APART else ([one] for one in alike):
            message = f"{holder} holds {what}."
            if others:
                places = (f"{one.file}:{one.line}" if one.line else one.file for one in others)
                message += f" So it does in {counted(len(others), 'more place')}: {listing(dict.fromkeys(places), 3)}."
            also = tuple(dict.fromkeys(redacted(one.file) for one in others if one.file != first.file))
            file, field = redacted(first.file), first.field and redacted(first.field)
            yield Finding(code, redacted(message), file, first.line, field, "", "note" if reason else "", reason, also)
