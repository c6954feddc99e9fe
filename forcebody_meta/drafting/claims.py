"""Tries the layouts on a folder, and reads what each claims as `build` will."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.model import FileSet, Json, Link, RecordSet, Splits
from forcebody_meta.core.text import as_list, identifier
from forcebody_meta.core.workers import job_count
from forcebody_meta.data.contents import OpenTables
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.gridded.zarr_paths import store_roots
from forcebody_meta.source.loader import Source
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.gather import gather
from forcebody_meta.source.resolve.inventory import take_inventory
from forcebody_meta.storage.paths import is_glob, is_hidden

from .inference import Outline
from .layouts.base import Claim, Folder
from .layouts.registry import NO_LAYOUT, layouts_to_try

_DESCRIBING = ("tables", "arrays", "files")


def apply_layouts(folder: Folder, outline: Outline, name: str | None) -> dict[str, Claim]:
    """The claims by layout. Their tables and sets go into the outline, and `folder.paths` keeps the other files."""
    claims = {}
    # A Zarr store is one recording, however much its folders look like items or classes.
    stores = tuple(root[: root.rfind("/") + 1] for root in store_roots(folder.paths))
    for layout in layouts_to_try(name):
        loose = [path for path in folder.paths if not path.startswith(stores)]
        claim = layout.recognise(replace(folder, paths=loose, is_named=layout.name == name))
        if claim is None:
            continue
        faults = _read(claim, outline)
        if faults and layout.name != name:
            outline.findings += _set_aside(layout.name, faults)
            continue
        claims[layout.name] = claim
        outline.findings += [*claim.findings, *faults]
        claimed = set(claim.paths)
        outline.companions |= claimed.difference(claim.to_be_read)
        folder.paths = [path for path in folder.paths if path not in claimed and path not in outline.companions]
    if name not in (None, NO_LAYOUT, *claims):
        raise CannotRun(f"The folder does not have the layout `{name}`. docs/layouts.md shows what each needs.")
    return claims


def _set_aside(layout: str, faults: list[Finding]) -> Iterator[Finding]:
    message = f"The folder looks like the layout `{layout}`, but cannot be read so: {faults[0].message}"
    yield Finding("layout-not-used", message, faults[0].file or None, faults[0].line)


def _drop_absent_columns(entry: Json, table: Table) -> None:
    """A layout describes every column that its convention defines, and a dataset has only some."""
    present = {part.name for column in table.columns.values() for part in (column, *column.descendants())}
    if "columns" in entry:
        entry["columns"] = {name: said for name, said in entry["columns"].items() if name in present or is_glob(name)}


def _read(claim: Claim, outline: Outline) -> list[Finding]:
    """Adds the claim's tables and sets to the outline. If one cannot be had at all, adds nothing and says why."""
    source = Source(Path(), {key: claim.source[key] for key in _DESCRIBING if claim.source.get(key)})
    if not source.document:
        return []
    log, store = Log(source), outline.store
    archives = {archive for path in outline.paths if (archive := store.archive_of(path))}
    revealed = [path for path in claim.paths if is_hidden(path) and path in store.files]
    paths = [*(path for path in outline.paths if not store.archive_of(path)), *revealed, *sorted(archives)]
    inventory = take_inventory(source.spec, paths, store, log)
    inventory.sets = {name: plan for name, plan in inventory.sets.items() if plan.spec}
    inventory.paths = [path for path in claim.paths if not store.archive_of(path)]
    data = gather(source.spec, OpenTables(store), inventory, job_count(None), outline.progress, log, hashes=False)
    if set(data.tables) != set(source.spec.tables) or not set(source.spec.arrays) <= set(inventory.sets):
        return [finding for finding in log.findings if finding.severity == "error"]
    outline.findings += [finding for finding in log.findings if finding.file != str(source.path)]
    outline.facts |= data.facts
    outline.paths += sorted(set(revealed).difference(outline.paths))
    for name, spec in source.spec.tables.items():
        _drop_absent_columns(claim.source["tables"][name], data.tables[name])
        by = spec.splits.by or data.readings[name].split_column
        splits = Splits(by or ("split" if spec.splits.where or spec.splits.lists else None), spec.splits.group)
        outline.record_sets.append(RecordSet(name, paths=tuple(inventory.tables[name]), key=spec.key, splits=splits))
        outline.tables[name], outline.located[name] = data.tables[name], claim.source["tables"][name]
    for name, plan in inventory.sets.items():
        entry: Json = claim.source["arrays" if name in source.spec.arrays else "files"][name]
        row = Link.parse(entry["row"]) if "row" in entry else None
        globs = tuple(as_list(entry["glob"]))
        file_set = FileSet(name, identifier(name), globs, row=row, holds_arrays=plan.holds_arrays)
        outline.file_sets.append(replace(file_set, format=plan.kind.format, optional=entry.get("optional", False)))
        outline.members[name] = plan.members
    return []
