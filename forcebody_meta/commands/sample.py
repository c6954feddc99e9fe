"""`sample`: a small release of its own, drawn from a large one."""

from collections.abc import Iterable
from pathlib import Path

from forcebody_meta.checks.privacy.traces import ANONYMOUS
from forcebody_meta.commands.building.pipeline import Settings, read_data, without_authors
from forcebody_meta.commands.excerpts.drawing import Draw, draw_sample
from forcebody_meta.commands.excerpts.embedded import without_embedded_files
from forcebody_meta.commands.excerpts.finishing import finish
from forcebody_meta.commands.excerpts.sampling import left_out, write_sample
from forcebody_meta.core.findings import CannotRun, Report, has_errors
from forcebody_meta.core.model import CROISSANT, plain_text
from forcebody_meta.core.text import as_list, strings, suggest
from forcebody_meta.croissant.jsonld import parse_document
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.contents import Contents
from forcebody_meta.loading.completeness import Completeness
from forcebody_meta.render.card.front_matter import main_table
from forcebody_meta.source.loader import load_source
from forcebody_meta.source.log import Log
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.destinations import check_destination, new_folder
from forcebody_meta.storage.local import LocalStore
from forcebody_meta.storage.paths import is_safe


def sample(
    source: Address,
    output: Address,
    *,
    rows: int = 50,
    by: Iterable[str] = (),
    seed: int = 0,
    table: str | None = None,
    partial: bool = False,
    anonymous: bool = False,
    data: Address | None = None,
    hub: str | None = None,
) -> Report:
    """Writes a small release of its own, drawn from a large one.

    Args:
        source: The YAML source, or a built folder that contains it.
        output: A new folder.
        rows: How many rows of the main table to draw.
        by: Columns to stratify by, besides the split.
        seed: The seed of the draw.
        table: The table to draw from. By default, the first.
        partial: Take what is there, where rows or files that the release records are absent.
        anonymous: Leave the authors out. That is the default where the release was built so.
        data: The folder that contains the data, if it lies elsewhere.
        hub: The Hub repository that it will live in, as `OWNER/NAME`.
    """
    if rows < 1:
        raise CannotRun("A sample needs 1 row or more.")
    draw = Draw(rows, tuple(strings(by)), seed, table)
    folder = None if data is None else Path(data)
    return _write_sample(Path(source), folder, Path(output), draw, hub, partial=partial, anonymous=anonymous)


def _write_sample(
    path: Path, folder: Path | None, out: Path, draw: Draw, hub: str | None, *, partial: bool, anonymous: bool
) -> Report:
    source = load_source(_source_in(path, folder) if path.is_dir() else path)
    store = LocalStore(folder or source.path.parent)
    root = Path(store.roots[0])
    built = path if path.is_dir() else root
    check_destination(out, None, [root])
    source, author_terms = without_authors(source) if anonymous or _is_anonymous(built) else (source, None)
    log = Log(source)
    _, resolved = read_data(source, store, root, Settings(), log)
    _require_as_built(built, root, resolved.contents, partial)
    if has_errors(log.findings):
        return Report(log.findings, summary="The whole release has errors, so no sample was drawn.")
    tables = resolved.release.tables
    if draw.table is not None and draw.table not in tables:
        raise CannotRun(f"There is no table `{draw.table}`. {suggest(draw.table, tables)}")
    drawn = draw_sample(resolved.contents, tables[draw.table] if draw.table else main_table(resolved), draw)
    drawn = without_embedded_files(source.spec, resolved.contents, drawn)
    with new_folder(out, [root]) as new:
        document = write_sample(source, resolved.contents, drawn, new.staged, hub)
        report = finish(new, document, "sample", author_terms=author_terms)
    report.findings[:0] = left_out(source, resolved.contents, drawn)
    return report


def _is_anonymous(built: Path) -> bool:
    if not (built / CROISSANT).is_file():
        return False
    creators = as_list(parse_document((built / CROISSANT).read_bytes(), CROISSANT).get("creator"))
    return list(map(plain_text, creators)) == [ANONYMOUS]


def _require_as_built(built: Path, data: Path, contents: Contents, partial: bool) -> None:
    """Data that has not been built has no record to fall short of."""
    if not (built / CROISSANT).is_file():
        return
    published = Published.open(built, data)
    completeness = Completeness(published, partial=partial)
    if published.build_info:
        completeness.require_every_file()
        for name, table in contents.tables.items():
            if name in published.declared.tables:
                completeness.require_rows(published.declared.tables[name], table.rows)


def _source_in(folder: Path, data: Path | None) -> Path:
    built = Published.open(folder).build_info
    name = built and built.source
    if not name or not is_safe(name):
        raise CannotRun(
            "A sample's figures are computed anew, which takes the source. Name that, with --data. "
            "For a hand-made release, make one with `import --link-figures`."
        )
    return (data or folder) / name  # it is recorded from the data folder
