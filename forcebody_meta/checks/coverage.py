"""How much of a release a check has seen."""

from dataclasses import replace

from forcebody_meta.core.findings import Coverage
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.scan.scanner import is_examined
from forcebody_meta.data.unread_files import unread_files

from .evidence import Evidence


class FolderCoverage(Coverage):
    """Without a Croissant file there is nothing to compare. `files_only_listed` are those that were not read."""

    @property
    def has_gaps(self) -> bool:
        return self.metadata_only or self.record_sets_loaded < self.record_sets or bool(self.files_only_listed)

    def __str__(self) -> str:
        return f"Files: {self.files_hashed:,} hashed, {self.files_only_listed:,} not read."


def coverage_of(evidence: Evidence, records_compared: int) -> Coverage:
    coverage, published = _coverage(evidence, records_compared), evidence.published
    if not isinstance(published, Draft):
        return replace(coverage, files_not_read=_not_read(evidence))
    return FolderCoverage(**vars(replace(coverage, files_only_listed=published.unread_files)))


def _not_read(evidence: Evidence) -> tuple[str, ...]:
    published = evidence.published
    if not evidence.has_data or not published.croissant:
        return ()
    own = published.named_paths - published.metadata_paths
    paths = [path for path in unread_files(evidence.contents) if path in own or published.store.archive_of(path)]
    return tuple(map(PrivacyFilter.of(evidence.contents).text, paths))


def _coverage(evidence: Evidence, records_compared: int) -> Coverage:
    published, store, declared = evidence.published, evidence.store, evidence.published.declared
    tables = evidence.tables if evidence.has_data and (published.croissant or declared.record_sets) else {}
    facts = evidence.facts if evidence.has_data else {}
    whole, partly = evidence.round_trip.compared_in_full, evidence.round_trip.compared_in_part
    loaded = [r for r in declared.record_sets if r.name in {*tables, *whole, *partly}]
    named = published.named_paths - published.metadata_paths
    here = {path for path in named if path in store.files or store.has(path)}
    read = {path for path in here if path in facts and facts[path].digests}
    # The Hub lists the SHA-256 of each large file, which is as good as hashing it where the release gives one too.
    with_sha256 = {path for path, given in published.digests.items() if any(one[0] == "sha256" for one in given)}
    hashed = read | {path for path in here & with_sha256 if path in store.files and store.files[path].sha256}
    hashed = {path for path in hashed if path in published.digests}
    elsewhere = [f for f in declared.files if f.path is None and not f.is_repository and not f.containers]
    empty_sets = [s for s in declared.file_sets if not s.in_archive and not s.archives and not published.members(s)]
    absent = len(named - here) + len(elsewhere) + len(empty_sets)
    has_read_data = bool(read) or any(r.needs for r in loaded) or any(is_examined(facts.get(path)) for path in here)
    is_all_inline = bool(loaded) and not here and not absent
    return Coverage(
        len(declared.record_sets),
        len(loaded),
        len(whole),
        records_compared,
        len(hashed),
        len(here - hashed),
        absent,
        not (has_read_data or is_all_inline),
        evidence.round_trip.records_yielded,
    )
