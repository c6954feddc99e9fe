"""Personal data and secrets in cells, names and headers. No finding repeats what it found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.personal import EMAIL, HOME, SECRETS, TELLTALES, redacted
from forcebody_meta.core.text import counted, listing
from forcebody_meta.croissant.jsonld import walk
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.privacy import personal_fields
from forcebody_meta.data.profiles.sets import SetProfile
from forcebody_meta.data.recordings.headers import has_header_texts
from forcebody_meta.formats.registry import as_table, recording_format

from .credentials import without_credentials
from .disclosures import Disclosure, Disclosures
from .searching import Hit, Search, Searcher
from .sweep import Sweep

_TELLTALES = {Search(each.pattern, each.hint, in_binary=each in SECRETS): each for each in TELLTALES}
_MOST_FILES_APART = 3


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
    """The rules on values have read the recordings, so their texts are taken from the profiles."""
    inspection = evidence.inspection
    profiles = [*(cohort.profile for cohort in inspection.cohorts.values()), inspection.lone]
    contents, searcher, disclosures = evidence.contents, Searcher(list(_TELLTALES)), Disclosures()
    profiled = {path for profile in profiles for path in profile.paths}
    in_data = {path for path, facts in contents.facts.items() if facts.layout}
    in_data |= {path for record_set, _ in contents.readable() for path in record_set.paths}
    in_data -= {evidence.published.schema_path}
    # Outputs repeat the source and the tables.
    left_out = evidence.published.metadata_paths - {CARD} - in_data
    sweep = Sweep(contents, searcher, evidence.local_paths, profiled, disclosures)
    joined = {table.cited(row)[0] for _, table in contents.readable() if table.origin for row in range(table.rows)}
    hits = [hit for hit in sweep.hits(left_out) if (hit.field and hit.file in joined) or _is_unmeant(hit, in_data)]
    hits += _secrets_in_croissant(evidence, {hit.found for hit in hits})
    reported = {(hit.file, hit.search) for hit in hits}
    for profile in profiles:
        hits += [hit for hit in _in_texts(profile, searcher) if (hit.file, hit.search) not in reported]
        _add_personal_fields(profile, contents, disclosures)
        for path, _, why in profile.unexamined:
            searcher.unsearched[f"a field is {why}"].append(path)
    yield from _grouped([*map(_disclosure, hits), *disclosures.seen], Accepted.by(contents.release))
    yield Examined(len(contents.paths), "file")
    yield from (Unverified(code, redacted(gap)) for code in ("personal-data", "secret") for gap in searcher.gaps())


def in_outputs(contents: Contents, outputs: Mapping[str, str], source_text: str) -> Iterator[Finding]:
    """For `build`: what its outputs, by path, must repeat or were told to, and so what no filter could hide.

    That is the name of a file, a column or a split, and any value that a figure takes from a personal column.
    """
    searcher, disclosures = Searcher(list(_TELLTALES)), Disclosures()
    sweep = Sweep(contents, searcher, disclosures=disclosures)
    hits = list(sweep.in_names())
    for table in contents.tables.values():
        disclosures.in_table(table)
    reported = {hit.found for hit in hits}
    in_names = list(reported)[:MOST_PER_COLUMN]
    for path, text in outputs.items():
        lines = without_credentials(text).split("\n")  # those in addresses have a rule of their own
        for at, search, match in islice(searcher.in_strings(lines, every_match=True), MOST_PER_COLUMN):
            is_contact = _TELLTALES[search] not in SECRETS and match in source_text
            if not is_contact and match not in reported and not any(name in match for name in in_names):
                reported.add(match)
                hits.append(Hit(search, match, path, at + 1))
    return _grouped([*map(_disclosure, hits), *disclosures.seen], Accepted.by(contents.release))


def _secrets_in_croissant(evidence: Evidence, reported: set[str]) -> list[Hit]:
    """Its source may lie outside the release. Credentials in addresses have a rule of their own."""
    path, document = evidence.published.croissant, evidence.published.declared.document
    texts = (without_credentials(value) for _, value in walk(document) if isinstance(value, str))
    matches = Searcher([search for search, telltale in _TELLTALES.items() if telltale in SECRETS]).in_strings(texts)
    return [Hit(search, match, path) for _, search, match in matches if path and match not in reported]


def _disclosure(hit: Hit) -> Disclosure:
    telltale = _TELLTALES[hit.search]
    holder = f"`{hit.field}`" if hit.field else hit.part
    return Disclosure(telltale.code, f"{holder} holds {telltale.what}.", hit.file, hit.field, hit.line)


def _is_unmeant(hit: Hit, in_data: set[str]) -> bool:
    """A README, a licence or a sidecar gives an address so that people can write to it."""
    is_data = hit.file in in_data or recording_format(hit.file) or as_table(hit.file).always_a_table
    if is_data or hit.line is None:
        return True
    return _TELLTALES[hit.search] is not EMAIL and not (_TELLTALES[hit.search] is HOME and hit.file.endswith(".md"))


def _values(profile: SetProfile, name: str) -> Iterator[tuple[str, object]]:
    """Each with its file's path."""
    if column := profile.scalars.get(name):
        yield from zip((profile.paths[file] for file in column.files), column.values.tolist(), strict=True)
    if column := profile.texts.get(name):
        for file, items in zip(column.files, column.values, strict=True):
            yield from ((profile.paths[file], item) for item in items)


def _in_texts(profile: SetProfile, searcher: Searcher) -> Iterator[Hit]:
    scalars = [name for name, column in profile.scalars.items() if column.values.dtype == object]
    for name in dict.fromkeys([*scalars, *profile.texts]):
        files = defaultdict(list)
        for path, value in _values(profile, name):
            files[str(value)].append(path)
        texts = list(files)
        for at, search, match in searcher.in_strings(texts):
            yield from (Hit(search, match, path, field=name) for path in files[texts[at]])


def _add_personal_fields(profile: SetProfile, contents: Contents, disclosures: Disclosures) -> None:
    """Where a format gives the whole header, the sweep has judged it by that."""
    facts = {path: contents.facts[path] for path in profile.paths}
    for name, kind in personal_fields(known.layout for known in facts.values() if known.layout).items():
        for path, value in _values(profile, name):
            if not has_header_texts(path, facts[path].kind.format):
                disclosures.in_field(path, name, kind, [value])


def _grouped(disclosures: Iterable[Disclosure], accepted: Accepted) -> Iterator[Finding]:
    """One finding for each cause: a field in any number of files, or each of a few files."""
    causes: dict[tuple[str, str | None], dict[str, list[Disclosure]]] = defaultdict(lambda: defaultdict(list))
    for seen in dict.fromkeys(disclosures):
        causes[seen.message, accepted.reason(seen.code, seen.file, seen.field)][seen.file].append(seen)
    for (message, reason), by_file in causes.items():
        groups = list(by_file.values())
        if len(groups) > _MOST_FILES_APART or groups[0][0].field:
            groups = [[seen for group in groups for seen in group]]
        for first, *others in groups:
            places = dict.fromkeys(f"{seen.file}:{seen.line}" if seen.line else seen.file for seen in others)
            more = f" So it does in {counted(len(others), 'more place')}: {listing(places, 3)}." if others else ""
            yield Finding(
                first.code,
                message + more,
                first.file,
                first.line,
                first.field,
                severity="note" if reason else "",
                ignored=reason,
                also=tuple(dict.fromkeys(seen.file for seen in others if seen.file != first.file)),
            )
