"""`init`: drafts a source from a folder."""

from dataclasses import replace
from pathlib import Path

from ..building.ownership import previous_outputs
from ..drafting.folder import draft_folder
from ..findings import Report
from ..model import Json
from ..store.writing import write_new
from ..workers import Progress, silent


def init(folder: Path, output: Path, given: Json, force: bool = False, progress: Progress = silent) -> Report:
    """`given` holds what the user said of the dataset."""
    text, findings, summary = draft_folder(folder, output, given, previous_outputs(folder).paths, progress)
    write_new(output, text, force)
    warnings = [replace(f, severity="warning") if f.severity == "error" else f for f in findings]
    return Report(warnings, written=[str(output)], summary=summary)
