"""`build`: from a source and its data to the release's metadata."""

from pathlib import Path

from ..building.pipeline import Settings, build_source
from ..findings import CannotRun, Report
from ..source.loader import load_source
from ..store.address import Address
from ..workers import Progress, silent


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
    """Writes the metadata unless the report has errors. With `check`, reports stale outputs and writes nothing."""
    loaded = load_source(Path(source))
    if loaded.spec.card.template is not None and not allow_template:
        raise CannotRun(f"{source} names a template, which can run code. If you trust it, pass --allow-template.")
    folder = Path(source).parent if data is None else Path(data)
    settings = Settings(check, cache, jobs, force, anonymous, follow_links, scheduler, progress)
    return build_source(loaded, folder, folder if out is None else Path(out), settings)
