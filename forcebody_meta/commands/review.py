"""`review`: checks a release and writes the page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.privacy.credentials import without_credentials
from forcebody_meta.commands.comparing.releases import compare_releases
from forcebody_meta.core.findings import CannotRun, Report
from forcebody_meta.core.model import FileSet, Json, Release
from forcebody_meta.core.text import counted
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.recordings.shapes import complete_fields, dimension_sizes, survey_set
from forcebody_meta.data.scan.scanner import layouts_of
from forcebody_meta.render.page.document import render_page
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.destinations import check_destination
from forcebody_meta.storage.leftovers import REVIEW_PAGE
from forcebody_meta.storage.writing import write_whole

from .check import examine, options_of


def review(
    release: Address,
    output: Address,
    *,
    against: Address | None = None,
    data: Address | None = None,
    quick: bool = False,
    full: bool = False,
    profile: str | None = None,
    ignore: Mapping[str, str] | None = None,
    fetch: int | Literal["all"] = 0,
    allow_private: bool = False,
    max_records: int | None = None,
    follow_links: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Checks a release, and writes one self-contained page for a reviewer.

    Args:
        release: A folder, a Croissant file or its URL, a dataset's page on the Hub, or an `hf://`, `s3://` or `gs://`
            address.
        output: The HTML file to write.
        against: An earlier release. The page then also shows what has changed.
        data: The folder or the `s3://` or `gs://` prefix that contains the data, if it lies elsewhere.
        quick: Hash nothing, and compare only the first records.
        full: Have mlcroissant yield every record, and not only a sample beside the cells that it reads. It is slow.
        profile: A venue whose rules are added, such as `neurips`.
        ignore: Finding codes to turn into notes, each with its reason.
        fetch: Download the files that are not local: `"all"`, or this many of each set.
        allow_private: With `fetch`, also from addresses that are not on the public internet.
        max_records: Compare at most this many records of each record set.
        follow_links: Follow links that lead out of the release.
        jobs: The processes to use. By default, one for each core.
        scheduler: The address of a Dask cluster to read the files on.
        progress: Called with a task's name, the work done and the total.
    """
    options = options_of(quick, profile, fetch=fetch, max_records=max_records, allow_private=allow_private, full=full)
    options = replace(options, scheduler=scheduler)
    report = _write_review(release, data, Path(output), against, options, ignore or {}, follow_links, jobs, progress)
    report.written = [str(output)]
    return report


def _write_review(
    address: Address,
    data: Address | None,
    output: Path,
    against: Address | None,
    options: Options,
    ignore: Mapping[str, str],
    follow_links: bool,
    jobs: int | None,
    progress: Progress,
) -> Report:
    if output.suffix.lower() not in (".html", ".htm") or not output.resolve().parent.is_dir():
        raise CannotRun(f"-o takes an .html file in a folder that exists, not {output}.")
    check_destination(output, REVIEW_PAGE, [address, data])
    report, evidence = examine(address, data, options, ignore, follow_links, jobs, progress)
    release, inspection = Release({}), None
    extras: Json = {"sizes": {}, "members": {}, "set_sizes": {}, "changes": None, "account": "", "metadata_files": 0}
    extras["shortcuts"] = _shortcuts(options)
    if evidence:
        published = evidence.published
        release = published.release
        if evidence.has_data and (published.croissant or isinstance(published, Draft)):
            release, inspection = evidence.release, _inspection(evidence)
            release = replace(release, file_sets=tuple(_as_found(s, evidence) for s in release.file_sets))
        extras["sizes"] = {path: published.store.files[path].size for path in published.paths}
        extras["metadata_files"] = len(published.metadata_paths.intersection(published.paths))
        extras["account"] = published.account if isinstance(published, Draft) else ""
        extras["members"] = {file_set.id: published.members(file_set) for file_set in release.file_sets}
        extras["set_sizes"] = {id: sum(map(published.store.size_of, paths)) for id, paths in extras["members"].items()}
        extras["changes"] = None if against is None else compare_releases(Published.open(against), published, progress)
    page = without_credentials(render_page(report, release, inspection, extras))
    write_whole(output, page.encode(errors="replace"))
    return report


def _shortcuts(options: Options) -> list[str]:
    if options.quick:
        return ["A quick review (`--quick`) hashes no file and judges no value, so a full one may find more."]
    if options.max_records:
        return [f"mlcroissant got only the first {counted(options.max_records, 'record')} of a set (`--max-records`)."]
    return []


def _inspection(evidence: Evidence) -> Inspection:
    """A quick review shows the tables, and reads no recording."""
    if evidence.options.quick:
        return Inspection(evidence.contents, reads_recordings=False)
    evidence.inspection.pool = None  # it ended with the check
    return evidence.inspection


def _as_found(file_set: FileSet, evidence: Evidence) -> FileSet:
    """A hand-made set is shown with all that its files hold, whatever SCHEMA lists."""
    layouts = layouts_of(evidence.published.members(file_set), evidence.facts)
    if evidence.published.build_info or isinstance(evidence.published, Draft) or not layouts:
        return file_set
    survey = survey_set((), layouts)
    return replace(
        file_set, fields=complete_fields(file_set, survey, dimension_sizes(file_set, survey, evidence.tables))
    )
