"""`init`: drafts a source from a folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from forcebody_meta.commands.building.ownership import previous_outputs
from forcebody_meta.core.findings import Report
from forcebody_meta.core.text import strings
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.drafting.folder import draft_folder
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.destinations import write_source


def init(
    data: Address,
    output: Address | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    license: str | None = None,
    creators: Iterable[str] = (),
    hub: str | None = None,
    layout: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Report:
    """Drafts a source from a folder of data.

    Args:
        data: The folder.
        output: The source to write. By default, `dataset.yaml` in the folder.
        name: The dataset's name. By default, the folder's.
        description: What the dataset contains.
        license: A Hub or SPDX id, or a URL.
        creators: The names of its authors.
        hub: The Hub repository that it will live in, as `OWNER/NAME`.
        layout: The [layout](layouts.md) to insist on, or `none`. By default, those that the folder shows.
        force: Replace a source that is in the way.
        progress: Called with a task's name, the work done and the total.
    """
    folder = Path(data)
    output = folder / "dataset.yaml" if output is None else Path(output)
    given = {"name": name, "description": description, "license": license, "creators": strings(creators), "hub": hub}
    draft = draft_folder(folder, output, given, previous_outputs(folder).paths, progress, layout=layout)
    write_source(output, draft.text, force, [folder])
    warnings = [replace(f, severity="warning") if f.severity == "error" else f for f in draft.findings]
    return Report(warnings, written=[str(output)], summary=f"{output}: {draft.summary}")
