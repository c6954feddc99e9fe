"""`build`: from a source and its data to the release's metadata."""

from pathlib import Path

from forcebody_meta.commands.building.last_source import remember_source
from forcebody_meta.commands.building.pipeline import Settings, build_source
from forcebody_meta.core.findings import CannotRun, Report
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.source.loader import load_source
from forcebody_meta.storage.address import Address, is_object_address, is_remote


def build(
    source: Address,
    data: Address | None = None,
    out: Address | None = None,
    *,
    check: bool = False,
    cache: bool = True,
    jobs: int | None = None,
    force: bool = False,
    anonymous: bool = False,
    follow_links: bool = False,
    allow_template: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes a release's metadata from its source and its data. Nothing is written if the report has errors.

    Args:
        source: The YAML source.
        data: The folder or the `s3://` or `gs://` prefix that contains the data. By default, the source's folder.
        out: Where to write. By default, the data folder.
        check: Write nothing, and report each output that is out of date.
        cache: Skip the files that have not changed since the last build.
        jobs: The processes to use. By default, one for each core.
        force: Replace hand-made files that are in the way.
        anonymous: Leave the authors out, and look for their traces.
        follow_links: Follow links that lead out of the release.
        allow_template: Run the source's own card template, which can run code.
        scheduler: The address of a Dask cluster to read the files on.
        progress: Called with a task's name, the work done and the total.
    """
    loaded = load_source(Path(source))
    if loaded.spec.card.template is not None and not allow_template:
        raise CannotRun(f"{source} names a template, which can run code. If you trust it, pass --allow-template.")
    folder = Path(source).parent if data is None else data
    if is_remote(out or "") or (out is None and is_object_address(folder)):
        raise CannotRun("A build writes into a folder, and never to an object store. Name one with --out.")
    settings = Settings(
        check=check,
        cache=cache,
        jobs=jobs,
        force=force,
        anonymous=anonymous,
        follow_links=follow_links,
        scheduler=scheduler,
        progress=progress,
    )
    target = Path(folder if out is None else out)
    report = build_source(loaded, folder, target, settings)
    if report.ok and cache and not check:
        remember_source(target, Path(source))
    return report
