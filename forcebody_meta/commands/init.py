"""`init`: drafts a source from a folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from forcebody_meta.commands.building.ownership import outputs_in
from forcebody_meta.core.findings import Report
from forcebody_meta.core.merging import merged
from forcebody_meta.core.text import strings
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.drafting.folder import draft_folder
from forcebody_meta.storage.address import Address, is_object_address, open_data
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
        data: The folder, or an `s3://` or `gs://` prefix.
        output: The source to write. By default, `dataset.yaml` in the folder or, for a prefix, in the working folder.
        name: The dataset's name. By default, the folder's.
        description: What the dataset contains.
        license: A Hub or SPDX id, or a URL.
        creators: The names of its authors.
        hub: The Hub repository that it will live in, as `OWNER/NAME`.
        layout: The [layout](layouts.md) to insist on, or `none`. By default, those that the folder shows.
        force: Replace a source that is in the way.
        progress: Called with a task's name, the work done and the total.
    """
    store = open_data(data)
    output = default_source(data) if output is None else Path(output)
    given = {"name": name, "description": description, "license": license, "creators": strings(creators), "hub": hub}
    draft = draft_folder(
        store, Path(data).resolve().name, output, given, outputs_in(store).paths, progress, layout=layout
    )
    write_source(output, draft.text, force, store.roots)
    warnings = [replace(f, severity="warning") if f.severity == "error" else f for f in draft.findings]
    return Report(merged(warnings), written=[str(output)], summary=f"{output}: {draft.summary}")


def default_source(data: Address) -> Path:
    return Path("." if is_object_address(data) else data, "dataset.yaml")
