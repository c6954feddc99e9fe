"""`export`: rows with their arrays as Parquet shards, in a release of its own."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from forcebody_meta.commands.excerpts.exporting import Selection, write_export
from forcebody_meta.commands.excerpts.finishing import finish
from forcebody_meta.core.findings import CannotRun, Finding, ReleaseWarning, Report
from forcebody_meta.core.text import strings
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.loading.dataset import load
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.destinations import new_folder
from forcebody_meta.storage.local import folders_of
from forcebody_meta.storage.sharing import on_cluster


def export(
    release: Address,
    output: Address,
    *,
    fields: Iterable[str] = "*",
    record_set: str | None = None,
    split: str | None = None,
    shard_size: float = 64,
    allow_pickle: bool = False,
    trim: bool = False,
    partial: bool = False,
    data: Address | None = None,
    hub: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes a table's rows with their arrays as Parquet shards, in a release of its own.

    Args:
        release: A folder, a Croissant file or its URL, a dataset's page on the Hub, or an `hf://`, `s3://` or `gs://`
            address.
        output: A new folder.
        fields: The array fields to take, by name or pattern.
        record_set: The table. By default, the first that has arrays.
        split: Take only this split.
        shard_size: The megabytes of array data in each shard.
        allow_pickle: Unpickle what needs it, which runs code from the files.
        trim: Cut arrays that should be of one length to the shortest.
        partial: Take what is there, where rows or files that the release records are absent.
        data: The folder or the `s3://` or `gs://` prefix that contains the data, if it lies elsewhere.
        hub: The Hub repository that it will live in, as `OWNER/NAME`.
        scheduler: The address of a Dask cluster to read the files on.
        progress: Called with a task's name, the work done and the total.
    """
    if shard_size <= 0:
        raise CannotRun("The size of a shard must be above 0 MB.")
    dataset = load(release, data, partial=partial, allow_pickle=allow_pickle)
    selection = Selection(record_set, strings(fields), split, trim, round(shard_size * 10**6))
    with new_folder(Path(output), folders_of(dataset._published.store)) as folder:
        with on_cluster(dataset._published.store, scheduler), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ReleaseWarning)
            document = write_export(dataset, folder.staged, selection, hub, progress)
        report = finish(folder, document, "export", progress=progress)
    noticed = [w.message.args[0] for w in caught if isinstance(w.message, ReleaseWarning)]
    report.findings = [*dict.fromkeys(f for f in noticed if isinstance(f, Finding)), *report.findings]
    return report
