"""How much of a release a check has seen."""

from dataclasses import dataclass, replace

from forcebody_meta.core.findings import Coverage
from forcebody_meta.core.text import listing
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.scan.scanner import is_examined
from forcebody_meta.data.unread_files import unread_files

from .evidence import Evidence


@dataclass(frozen=True)
class FolderCoverage(Coverage):
    """Without a Croissant file there is nothing to compare. `files_only_listed` are those that were not read."""

    data_not_read: tuple[str, ...] = ()  # where that is much of the data
    tables_without_input: tuple[str, ...] = ()  # this and the next by their first file
    tables_without_label: tuple[str, ...] = ()
    has_examples: bool = True  # inputs, images or recordings

    @property
    def caveat(self) -> str:
        if self.metadata_only:
            return "no data was read"
        if self.data_not_read:
            return "much of the data was not read"
        return "" if self.has_examples else "not audited as a benchmark"

    @property
    def has_gaps(self) -> bool:
        return self.metadata_only or self.record_sets_loaded < self.record_sets or bool(self.files_only_listed)

    def __str__(self) -> str:
        gaps = {
            "Not read, and so not audited": self.data_not_read,
            "No input was recognised, so only whole rows were compared, in": self.tables_without_input,
            "No label was recognised, so no answer or class was judged, in": self.tables_without_label,
        }
        said = "".join(f"\n{gap}: {listing(paths, 3)}." for gap, paths in gaps.items() if paths)
        return f"Files: {self.files_hashed:,} hashed, {self.files_only_listed:,} not read.{said}"


def coverage_of(evidence: Evidence, records_compared: int) -> Coverage:
    coverage, published = _coverage(evidence, records_compared), evidence.published
    if not isinstance(published, Draft):
        return replace(coverage, files_not_read=_not_read(evidence))
    private, is_quick = PrivacyFilter.of(evidence.contents).text, evidence.options.quick
    unread = tuple(map(private, published.unread_files))
    pools = [] if is_quick else evidence.inspection.examples.pools
    tables = [(pool.roles, private(member.table.cited(0)[0])) for pool in pools for member in pool.members]
    return FolderCoverage(
        **vars(replace(coverage, files_only_listed=len(unread), files_not_read=unread)),
        data_not_read=tuple(map(private, published.unread_data)),
        tables_without_input=tuple(path for roles, path in tables if not roles.inputs),
        tables_without_label=tuple(path for roles, path in tables if roles.inputs and not (roles.label or roles.files)),
        has_examples=is_quick or bool(evidence.inspection.cohorts) or any(roles.inputs for roles, _ in tables),
    )


def _not_read(evidence: Evidence) -> tuple[str, ...]:
    published = evidence.published
    if not evidence.has_data or not published.croissant:
        return ()
    data_paths = published.named_paths - published.metadata_paths
    paths = [path for path in unread_files(evidence.contents) if path in data_paths or published.store.archive_of(path)]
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
    with_sha256 = {path for path, given in published.digests.items() if any(digest[0] == "sha256" for digest in given)}
    hashed = read | {path for path in here & with_sha256 if path in store.files and store.files[path].sha256}
    hashed = {path for path in hashed if path in published.digests}
    elsewhere = [f for f in declared.files if f.path is None and not f.is_repository and not f.containers]
    empty_sets = [s for s in declared.file_sets if not s.in_archive and not s.archives and not published.members(s)]
    absent = len(named - here) + len(elsewhere) + len(empty_sets)
    has_read_data = bool(read) or any(r.needs for r in loaded) or any(is_examined(facts.get(path)) for path in here)
    is_all_inline = bool(loaded) and not here and not absent
    return Coverage(
        record_sets=len(declared.record_sets),
        record_sets_loaded=len(loaded),
        record_sets_compared=len(whole),
        records_compared=records_compared,
        files_hashed=len(hashed),
        files_only_listed=len(here - hashed),
        files_not_at_hand=absent,
        metadata_only=not (has_read_data or is_all_inline),
        records_yielded=evidence.round_trip.records_yielded,
    )
