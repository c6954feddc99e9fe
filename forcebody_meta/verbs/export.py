"""`export`: rows with their arrays as Parquet shards, in a release of its own."""

import warnings
from pathlib import Path

from ..excerpts.exporting import Selection, write_export
from ..findings import Finding, ReleaseWarning, Report
from ..loading.dataset import Dataset
from ..source.writer import commented
from ..store.writing import new_folder
from ..workers import Progress, silent
from .build import build

SOURCE = "dataset.yaml"


def export(
    dataset: Dataset, out: Path, selection: Selection, hub: str | None = None, progress: Progress = silent
) -> Report:
    with new_folder(out):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ReleaseWarning)
            document = write_export(dataset, out, selection, hub, progress)
        (out / SOURCE).write_text(commented(document, "Written by `forcebody-meta export`.", {}), encoding="utf-8")
        report = build(out / SOURCE, cache=False, progress=progress)
    noticed = [w.message.args[0] for w in caught if isinstance(w.message, ReleaseWarning)]
    report.findings = [*dict.fromkeys(f for f in noticed if isinstance(f, Finding)), *report.findings]
    return report
