"""`review`: checks a release and writes the page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..checks.credentials import without_credentials
from ..checks.evidence import Evidence, Options
from ..comparing.releases import compare_releases
from ..findings import CannotRun, Report
from ..inspection import Inspection
from ..model import FileSet, Json, Release
from ..read.published import Published
from ..recordings.shapes import complete_fields, dimension_sizes, survey_set
from ..render.page import render_page
from ..scan.scanner import layouts_of
from ..store.address import Address
from ..store.writing import write_whole
from ..workers import Progress
from .check import examine


def review(
    address: Address,
    data: Address | None,
    output: Path,
    against: Address | None,
    options: Options,
    ignore: Mapping[str, str],
    follow_links: bool,
    progress: Progress,
) -> Report:
    if output.suffix.lower() not in (".html", ".htm") or not output.resolve().parent.is_dir():
        raise CannotRun(f"-o takes an .html file in a folder that exists, not {output}.")
    report, evidence = examine(address, data, options, ignore, follow_links, None, progress)
    release, inspection = Release({}), None
    extras: Json = {"sizes": {}, "members": {}, "changes": None}
    if evidence:
        published = evidence.published
        release = published.release
        if evidence.has_data and published.croissant:
            release, inspection = evidence.release, _inspection(evidence)
            release = replace(release, file_sets=tuple(_as_found(s, evidence) for s in release.file_sets))
        extras["sizes"] = {path: published.store.files[path].size for path in published.paths}
        extras["members"] = {file_set.id: published.members(file_set) for file_set in release.file_sets}
        extras["changes"] = None if against is None else compare_releases(Published.open(against), published, progress)
    page = without_credentials(render_page(report, release, inspection, extras))
    write_whole(output, page.encode(errors="replace"))
    return report


def _inspection(evidence: Evidence) -> Inspection:
    """A quick review shows the tables, and reads no recording."""
    if evidence.options.quick:
        return Inspection(evidence.contents, reads_recordings=False)
    evidence.inspection.pool = None  # it ended with the check
    return evidence.inspection


def _as_found(file_set: FileSet, evidence: Evidence) -> FileSet:
    """A hand-made set is shown with all that its files hold, whatever SCHEMA lists."""
    layouts = layouts_of(evidence.published.members(file_set), evidence.facts)
    if evidence.published.is_ours or not layouts:
        return file_set
    found = survey_set((), layouts)
    return replace(file_set, fields=complete_fields(file_set, found, dimension_sizes(file_set, found, evidence.tables)))
