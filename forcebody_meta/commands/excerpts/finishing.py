"""Builds a staged sample or export, and puts it in place only if it is sound."""

from collections.abc import Sequence
from dataclasses import replace

from forcebody_meta.commands.building.pipeline import Settings, build_source
from forcebody_meta.core.findings import Report
from forcebody_meta.core.model import Json
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.source.loader import load_source
from forcebody_meta.source.writer import commented
from forcebody_meta.storage.destinations import NewFolder

SOURCE = "dataset.yaml"


def finish(
    folder: NewFolder,
    document: Json,
    command: str,
    *,
    author_terms: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Report:
    """With `author_terms` it is anonymous. They are searched for, and are not written into its source."""
    path = folder.staged / SOURCE
    path.write_text(commented(document, f"Written by `forcebody-meta {command}`.", {}), encoding="utf-8")
    source = load_source(path)
    if author_terms is not None:
        source = source.with_document(source.document | {"anonymous": {"terms": list(author_terms)}})
    settings = Settings(cache=False, lenient=True, anonymous=author_terms is not None, progress=progress)
    report = build_source(source, folder.staged, folder.staged, settings)
    if report.ok:
        folder.commit()
    final = str(folder.path / SOURCE)
    report.findings = [replace(f, file=final) if f.file == str(path) else f for f in report.findings]
    return report
