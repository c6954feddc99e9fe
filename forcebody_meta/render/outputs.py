"""Every output, in order: each is hashed by those that follow it."""

import hashlib
import io
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ..formats.registry import array_format, media_type, table_format
from ..model import CARD, CROISSANT, MD5SUMS, SHA256SUMS, Field, FileObject, Json, RecordSet, Release, schema_name
from ..resolve.gather import Data
from ..resolve.record_sets import TWINS
from ..resolve.release import Resolved
from ..source.loader import Source
from ..tables.reader import read_table
from ..tables.table import Table
from ..text import claim, slug
from .card import render_card
from .croissant import render_croissant
from .front_matter import SplitFiles
from .schema import COLUMNS, render_schema
from .sums import render_sums

_ENCODERS = 3


class _Outputs:
    """The files made so far, and the release as it lists them."""

    def __init__(self, resolved: Resolved, data: Data, existing: Callable[[str], bytes | None]) -> None:
        self.resolved, self.data, self.existing = resolved, data, existing
        self.files = list(resolved.release.files)
        self.made: dict[str, bytes] = dict(data.derived)
        self.threads = ThreadPoolExecutor(_ENCODERS)
        self.encoding: dict[str, Future[bytes]] = {}

    def add_parquet(self, path: str, table: Table, rows: np.ndarray | None = None, description: str = "") -> None:
        from ..tables.parquet_writing import parquet_bytes

        self.encoding[path] = self.threads.submit(parquet_bytes, table, rows, self.existing(path))
        if all(file.path != path for file in self.files):
            id = claim(slug(path, "./-"), {file.id for file in self.files})
            self.files.append(FileObject(id, path, self.resolved.hosting.url(path), (media_type(path),), description))

    def data_files(self) -> dict[str, SplitFiles]:
        """What `datasets` reads for each table and split. It takes one format for all: Parquet if any needs it."""
        tables = [r for r in self.resolved.release.record_sets if r.rows]
        own = {r.name: self._own_files(r) for r in tables}
        is_parquet = {
            name: table_format(next(iter(files.values()))[0]) == "parquet" for name, files in own.items() if files
        }
        if len(is_parquet) == len(own) and len(set(is_parquet.values())) < 2:
            return own
        if not self.resolved.document.get("outputs", {}).get("twins", True):
            first = next(iter(is_parquet.values()), None)
            return {name: own[name] for name, kind in is_parquet.items() if kind == first}
        return {r.name: own[r.name] if is_parquet.get(r.name) else self._parquet_copies(r) for r in tables}

    def _own_files(self, record_set: RecordSet) -> SplitFiles:
        """Files that exist already, if they will do. `datasets` cannot filter by a column."""
        splits, table = record_set.splits, self.data.tables[record_set.name]
        if table.stock_trouble and not record_set.twin:
            return {}
        if not splits.names:
            return {"train": [record_set.twin] if record_set.twin else list(record_set.paths)}
        if (of_file := record_set.options.get("split_of")) and table_format(table.label) == "parquet":
            found = {name: [path for path in record_set.paths if of_file[path] == name] for name in splits.names}
            return {name: paths for name, paths in found.items() if paths}
        parts = {name: self.data.split_file(record_set, path) for name, path in splits.files.items()}
        is_plain = not any(part.stock_trouble or part.names != table.names for part in parts.values())
        if is_plain and set(parts) == set(splits.names) and len(set(map(table_format, splits.files.values()))) == 1:
            return {name: [splits.files[name]] for name in splits.names if parts[name].rows}
        return {}

    def _parquet_copies(self, record_set: RecordSet) -> SplitFiles:
        splits, table = record_set.splits, self.data.tables[record_set.name]
        files = {}
        for name in splits.names or ["train"]:
            if splits.by and splits.names:
                part, rows = table, np.flatnonzero(table.cells[splits.by].equals_text(name))
            else:
                part, rows = self.data.split_file(record_set, splits.files[name]) if splits.names else table, None
            if part.rows if rows is None else len(rows):
                label = f"{record_set.name}-{name}" if splits.names else record_set.name
                files[name] = [f"{TWINS}/{label}.parquet"]
                self.add_parquet(
                    files[name][0], part, rows, f"The rows of `{label}` as Parquet, for the `datasets` library."
                )
        return files

    def schema_record_set(self, release: Release) -> tuple[RecordSet, Table] | None:
        path = schema_name(release.version)
        content = self.made[path] = render_schema(release)
        options = {"header_row": 1, "delimiter": ",", "skip_footer": 0}
        typed = options | {"columns": {name: {"type": "text"} for name in COLUMNS}}
        table = read_table(lambda _: io.BytesIO(content), [path], typed)
        if not table.rows:
            return None
        name = claim("schema", {*release.tables, *(s.name for s in release.file_sets), *(f.id for f in self.files)})
        fields = tuple(Field(n, "text", description=text, id=f"{name}/{n}", header=n) for n, text in COLUMNS.items())
        twin = f"{TWINS}/{name}.parquet" if table.stock_trouble else None
        if twin:
            self.add_parquet(
                twin, table, description=f"{path} as Parquet, which mlcroissant reads without altering it."
            )
        description = "One record for each array field and table column."
        key = ("container", "field")
        return RecordSet(name, fields, description, (path,), options, twin, key, rows=table.rows), table

    def add_sums(self) -> None:
        with self.threads:
            self.made |= {path: future.result() for path, future in self.encoding.items()}
        listed = dict(self.made)
        for path, algorithm in ((MD5SUMS, "md5"), (SHA256SUMS, "sha256")):
            if any(file.path == path and file.size is None for file in self.files):
                digests = {p: facts.digests[algorithm] for p, facts in self.data.facts.items()}
                digests |= {
                    p: hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()
                    for p, content in listed.items()
                }
                self.made[path] = render_sums(digests)

    def hashed_files(self) -> tuple[FileObject, ...]:
        return tuple(
            file if content is None else replace(file, sha256=hashlib.sha256(content).hexdigest(), size=len(content))
            for file, content in ((file, self.made.get(file.path or "")) for file in self.files)
        )


def render_outputs(
    source: Source, resolved: Resolved, data: Data, existing: Callable[[str], bytes | None], recorded: Json
) -> dict[str, bytes]:
    """`existing` gives an output's present bytes; `recorded` goes into the extension of croissant.json."""
    outputs, release, tables = _Outputs(resolved, data, existing), resolved.release, dict(data.tables)
    for record_set in release.record_sets:
        if record_set.twin:
            outputs.add_parquet(record_set.twin, tables[record_set.name])
    data_files = outputs.data_files()
    schema = outputs.schema_record_set(release)
    context = {
        "files": len(data.facts),
        "size": sum(data.store.files[path].size for path in data.facts),
        "example": _example(release, data),
    }
    listed = replace(resolved, release=replace(release, files=tuple(outputs.files)))
    outputs.made[CARD] = render_card(source, listed, tables, data_files, context)
    outputs.add_sums()
    extension = release.extension | recorded | {"outputs": list(outputs.made)}
    if schema:
        tables[schema[0].name] = schema[1]
        release = replace(release, record_sets=(*release.record_sets, schema[0]))
        extension["schema"] = schema[0].name
    release = replace(release, files=outputs.hashed_files(), extension=extension)
    overlay, paths = resolved.document.get("croissant", {}), [*data.facts, *outputs.made, CROISSANT]
    return outputs.made | {CROISSANT: render_croissant(release, tables, resolved.hosting, overlay, paths)}


def _example(release: Release, data: Data) -> Json | None:
    """A file and a field for the quick start to open."""
    for file_set, plan in zip(release.file_sets, data.inventory.sets.values(), strict=True):
        path = plan.members[0]
        field = next((f for f in file_set.fields if f.verified and f.shape and not f.optional), None)
        if field and array_format(path) in ("npz", "npy"):
            return {"path": path, "field": None if array_format(path) == "npy" else field.name}
    return None
