"""A folder without a Croissant file, read as an unedited draft of `init` describes it. Nothing is written."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.personal import redacted_message
from forcebody_meta.core.workers import Progress, job_count
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.data.contents import Contents, OpenTables
from forcebody_meta.data.infer.release import MOSTLY, with_relations
from forcebody_meta.drafting.folder import draft_folder
from forcebody_meta.source.loader import parse_source
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.gather import gather
from forcebody_meta.source.resolve.inventory import take_inventory
from forcebody_meta.source.resolve.release import resolve
from forcebody_meta.source.resolve.selection import select_data
from forcebody_meta.storage.base import Store

_DRAFT = Path("(draft).yaml")
# A source needs these. No rule that runs on a draft reads them.
_STAND_INS = {"description": "A draft.", "license": "unknown", "creators": ["Unknown"]}


def drafted(store: Store, name: str, jobs: int | None, progress: Progress) -> Draft:
    if not store.files:
        raise CannotRun(f"{store.label} has no files.")
    draft = draft_folder(store, name, _DRAFT, _STAND_INS, set(), progress)
    source = parse_source(draft.text.encode(), _DRAFT)
    log = Log(source)
    inventory = take_inventory(source.spec, select_data(store, None, (), log), store, log)
    data = gather(source.spec, OpenTables(store), inventory, job_count(jobs), progress, log, hashes=False)
    contents = _as_found(resolve(source, data, log, lenient=True).contents)
    for table, origins in data.origins.items():
        if table in contents.tables and len(origins) == contents.tables[table].rows:
            contents.tables[table].origin = origins.__getitem__
    account = redacted_message(
        f"There is no Croissant file, so the folder was read as `init` drafts it: {draft.summary}"
    )
    findings = [*draft.unreadable, *_misfits(log.findings)]
    return Draft(contents, account=account, unread_files=draft.unread_files, findings=findings)


def _as_found(contents: Contents) -> Contents:
    """Without what a build would add, and with the relations that nearly hold: their exceptions are the faults."""
    release, store = contents.release, contents.store

    release = replace(
        release,
        about={"name": release.name},
        build_info=None,
        files=tuple(replace(file, size=None) for file in release.files if file.path in store.files),
        record_sets=tuple(replace(record_set, twin=None) for record_set in release.record_sets),
    )
    contents = replace(contents, release=release)
    return replace(contents, release=with_relations(contents, MOSTLY))


def _misfits(findings: list[Finding]) -> Iterator[Finding]:
    """Where the draft does not fit the data, that is our failing and not the dataset's."""
    for finding in findings:
        if finding.severity == "error":
            yield Finding("not-understood", finding.message) if finding.file == str(_DRAFT) else finding
