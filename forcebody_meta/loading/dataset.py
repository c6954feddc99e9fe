"""`load`: the records of a release, from its published files alone."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from forcebody_meta.core.findings import CannotRun, Finding, ReleaseWarning, Unreadable
from forcebody_meta.core.model import Field, FileSet, Link, RecordSet, Release
from forcebody_meta.core.text import suggest
from forcebody_meta.croissant.extraction.declared_types import with_fields
from forcebody_meta.croissant.extraction.frames import Unsupported
from forcebody_meta.croissant.handmade import with_relations
from forcebody_meta.croissant.mlcroissant_adapter import mlcroissant_input
from forcebody_meta.croissant.origins import Unavailable
from forcebody_meta.croissant.published import Published
from forcebody_meta.croissant.table_opener import streamed_paths
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.lookups import Lookup, selected
from forcebody_meta.data.tables.path_lists import is_list_of_texts, one_name_a_row, whole_paths
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import SINGLE
from forcebody_meta.formats.registry import format_named
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.paths import stem, tidy

from .adapters import FieldInfo
from .completeness import Completeness
from .conditions import as_test
from .fallback import MlcroissantRecords
from .files import Files
from .planner import Origin, Planner, expand, info_of, origins
from .records import RecordPlan, Records

_WHOLE_PATH = "\0path in "  # starts the name of a column that no field shows


def load(
    release: Address,
    data: Address | None = None,
    *,
    verify: bool | None = None,
    partial: bool = False,
    allow_pickle: bool = False,
    download: bool = False,
    allow_private: bool = False,
    follow_links: bool = False,
) -> "Dataset":
    """Opens a release. Its records are read only when they are asked for.

    Args:
        release: A folder, a Croissant file or its URL, a dataset's page on the Hub, or an `hf://`, `s3://` or `gs://`
            address.
        data: The folder or the `s3://` or `gs://` prefix that contains the data, if it lies elsewhere.
        verify: Compare each file with its digest before it is used. By default that is done for downloads only.
        partial: Give the records that are there, where rows or files that the release records are absent.
        allow_pickle: Unpickle what needs it, which runs code from the files.
        download: Fetch the files that the Croissant file names by URL, where they are not local.
        allow_private: With `download`, also fetch from addresses that are not on the public internet.
        follow_links: Follow links that lead out of the release.
    """
    published = Published.open(release, data, follow_links)
    if download:
        from forcebody_meta.croissant.downloads import with_downloads
        from forcebody_meta.storage.web import Fetching

        published = with_downloads(published, Fetching(allow_private, verify=verify is not False))
    verifies = published.store.is_remote if verify is None else verify
    has_stores = any(format_named(file_set.format).is_folder for file_set in published.declared.file_sets)
    listed = sorted(published.digests) if has_stores else []
    files = Files(published.store, published.digests if verifies else None, allow_pickle, listed)
    return Dataset(published, files, download, partial=partial)


class Dataset:
    """A release that `load` has opened.

    Attributes:
        name: Its name.
        version: Its version.
    """

    def __init__(self, published: Published, files: Files, download: bool, *, partial: bool) -> None:
        self._published, self._files, self._download = published, files, download
        self._completeness = Completeness(published, partial=partial)
        self._tables: dict[str, Table] = {}
        self._opener = replace(published.opener, stream_file=files.open)
        self._field_faults: dict[str, list[Finding]] = {}  # by record set
        self.name, self.version = published.declared.name, published.declared.version

    def __repr__(self) -> str:
        return f"<Dataset {self.name} {self.version}: {', '.join(self.record_sets)}>"

    @property
    def record_sets(self) -> list[str]:
        """The names of its tables, other record sets and sets of files."""
        declared = self._published.declared
        sets = [s.name for s in declared.file_sets if s.holds_arrays or s.count is not None]
        return list(dict.fromkeys([*(r.name for r in declared.record_sets), *sets]))

    def splits(self, record_set: str) -> list[str]:
        """The names of a record set's splits."""
        declared = self._find(self._release, record_set)[1]
        if declared.splits.names or not declared.splits.by:
            return list(declared.splits.names or declared.splits.files)
        table = self._read(declared)
        return sorted(map(str, queries.tally(table, declared.splits.by))) if declared.splits.by in table.flat else []

    def fields(self, record_set: str) -> dict[str, FieldInfo]:
        """Its columns, the arrays of its files, and as `table.column` the columns that it references."""
        by_key = origins(*self._find(self._release, record_set))
        return {
            key: info_of(key, origin.field, record_set)
            for key, origin in by_key.items()
            if (
                key != origin.field.name
                if origin.via
                else origin.is_usual or by_key[origin.field.name].file_set != origin.file_set
            )
        }

    def records(
        self,
        record_set: str,
        split: str | None = None,
        fields: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        *,
        masked: bool = False,
        trim: bool = False,
    ) -> Records:
        """Dicts by field name. Without `fields` they hold the record set's own; `"*"` adds every array.

        `where` maps a column to a value, a list of values or a test. `masked` puts NaN where a field's frame mask or
        flag is false. `trim` cuts fields that should be of one length to the shortest.
        """
        if where is not None and not isinstance(where, Mapping):
            raise CannotRun('`where` maps columns to values or tests, as in {"sex": "female"}.')
        if isinstance(fields, str):
            fields = [fields]
        wanted = None if fields is None else list(fields)
        where = where or {}
        release = self._published.release
        declared = next((r for r in release.record_sets if r.name == record_set), None)
        field_names = [field.name for field in declared.fields] if declared else []
        is_of_files = any(s.name == record_set for s in release.file_sets)
        if declared and not is_of_files and not self._can_read(declared):
            return cast(Records, self._through_mlcroissant(declared, split, wanted, where))  # but for `len` and `[]`
        has_splits = declared and declared.is_extracted and declared.splits.by
        lacks_splits = split is not None and not has_splits
        if is_of_files or lacks_splits or not declared or not {*(wanted or ()), *where} <= set(field_names):
            release = self._release
        planner = Planner(*self._find(release, record_set), self._read)
        if wanted is None:
            wanted = field_names if field_names and not is_of_files else ["*"]
        plan = planner.plan(split, wanted, where, masked, trim)
        if self._completeness.allows_partial and plan.joins and not is_of_files:
            plan = planner.plan(split, wanted, where, masked, trim, self._rows_with_files(release, planner.table, plan))
        for join in plan.joins:  # a short name of a deleted file would pass for that of no file
            if join.file_set.row and join.file_set.row.column.startswith(_WHOLE_PATH):
                self._completeness.require_members(join.file_set)
        for key in dict.fromkeys([*plan.keys, *where]):
            self._report_faults(record_set, planner.origins[key])
        return Records(plan, self._files)

    def _rows_with_files(self, release: Release, table: Table, plan: RecordPlan) -> np.ndarray:
        """A mask without the rows that name a file which a partial copy lacks."""
        kept = np.ones(table.rows, bool)
        for join in plan.joins:
            declared = next(file_set for file_set in release.file_sets if file_set.id == join.file_set.id)
            assert declared.row and join.file_set.row
            if is_list_of_texts(table, declared.row.column):
                names, rows = one_name_a_row(table, declared.row.column)
                kept[rows[files_of_rows(names, declared.row.column, self._published.members(declared)) < 0]] = False
                continue
            is_there = files_of_rows(table, join.file_set.row.column, self._published.members(declared)) >= 0
            kept &= is_there | queries.mask(table, declared.row.column, missing_in)
        return kept

    def _with_present_shards(self, record_set: RecordSet) -> RecordSet:
        paths = streamed_paths(record_set)
        present = self._completeness.require_shards(record_set, paths)
        return record_set if present == paths else replace(record_set, paths=present)

    def _can_read(self, record_set: RecordSet) -> bool:
        """If not, mlcroissant may: it knows a few other formats."""
        record_set = self._with_present_shards(record_set)
        if not record_set.is_extracted:
            return record_set.is_plain and all(map(self._files.store.contains, streamed_paths(record_set)))
        try:
            self._read(record_set)
        except (Unavailable, Unsupported):
            return False
        return True

    @cached_property
    def _release(self) -> Release:
        """With what a hand-made release leaves undeclared, which takes reading its tables."""
        release = with_relations(self._published)
        return (
            release
            if self._published.build_info
            else replace(release, file_sets=tuple(map(self._peeked, release.file_sets)))
        )

    def _peeked(self, file_set: FileSet) -> FileSet:
        """A hand-made set has the fields of its SCHEMA file or, failing that, of its first file."""
        from forcebody_meta.data.scan.scanner import request
        from forcebody_meta.data.scan.visit import visit

        members = self._published.members(file_set)
        if not file_set.holds_arrays or not members:
            return file_set
        listed = {field.name: field for field in self._published.schema.get("", ())}
        store = self._files.store
        layout = None if listed and store.is_remote else visit(request(store, members[0], ())).layout
        seen = {
            name: Field(name, dtype, None if shape else (), optional=True)
            for name, dtype, shape in (layout.fields() if layout else ())
        }
        arrays = {name: f for name, f in listed.items() if name in seen or (f.shape and SINGLE not in seen)}
        return replace(file_set, fields=tuple((seen | arrays).values()))

    def _find(self, release: Release, name: str) -> tuple[Release, RecordSet]:
        sets = (
            self._by_whole_path(release, s) if s.row and name in (s.name, s.row.table) else s for s in release.file_sets
        )
        release = replace(release, file_sets=tuple(sets))
        file_set = next((s for s in release.file_sets if s.name == name), None)
        if file_set:
            return self._as_table(release, file_set)
        record_set = next((r for r in release.record_sets if r.name == name), None)
        if record_set is None:
            raise CannotRun(f"{self.name} has no record set `{name}`. {suggest(name, self.record_sets)}")
        return release, record_set

    def _by_whole_path(self, release: Release, file_set: FileSet) -> FileSet:
        """Where rows name their files in short, the table gains a column of whole paths, which no field shows."""
        assert file_set.row
        record_set, column, store = release.tables[file_set.row.table], file_set.row.column, self._files.store
        table, whole = self._read(record_set), _WHOLE_PATH + file_set.id
        named = one_name_a_row(table, column).table if is_list_of_texts(table, column) else table
        first = next(filter(len, queries.present_values(named, column)), None) if column in named.flat else None
        if first is None or store.contains(tidy(str(first[0].as_py()))):
            return file_set
        if whole not in table.columns:
            # A twin does not tell in which folder a row's own file lies.
            authored = self._opener.as_stored(replace(record_set, twin=None)) if record_set.twin else table
            self._completeness.require_rows(record_set, authored.rows)
            members = self._published.members(file_set)
            file_numbers = files_of_rows(one_name_a_row(authored, column).table, column, members)
            is_lost = file_numbers < 0
            if is_lost.all() or ("/" in str(first[0]) and is_lost[0]):
                return file_set  # the files are missing, which loading them will say
            resolved_paths = whole_paths(authored, column, members, keeps_lost=True)
            paths = Lookup(Table.of("", {"path": resolved_paths}), "path", np.arange(len(resolved_paths)))
            self._tables[record_set.name] = selected(table, {name: name for name in table.names} | {whole: paths})
        return replace(file_set, row=Link(record_set.name, whole))

    def _as_table(self, release: Release, file_set: FileSet) -> tuple[Release, RecordSet]:
        """A set of files as a table with a row for each, which refers to the file's row in the manifest."""
        self._completeness.require_members(file_set)
        paths = self._published.members(file_set)
        columns = {"path": paths, "id": list(map(stem, paths))}
        if file_set.labels:
            columns["label"] = [path.rpartition("/")[0].rpartition("/")[2] for path in paths]
        self._tables[file_set.name] = Table.of(file_set.name, columns)
        fields = tuple(Field(n, "text", header=n, references=file_set.row if n == "path" else None) for n in columns)
        linked = replace(file_set, row=Link(file_set.name, "path"), span=())
        return replace(release, file_sets=(linked,)), RecordSet(file_set.name, fields, key=("path",))

    def _read(self, record_set: RecordSet) -> Table:
        """A fault in one field of a hand-made record set waits until that field is asked for."""
        if record_set.name not in self._tables:
            record_set = self._with_present_shards(record_set)
            table = self._opener.open(record_set)
            if record_set.is_extracted or not self._published.build_info:
                absent = [field for field in record_set.fields if field.source and field.header not in table.columns]
                table = with_fields(table, absent)
                self._field_faults[record_set.name] = [finding for finding in table.findings if finding.field]
            waiting = self._field_faults.get(record_set.name, ())
            if faults := [f for f in table.findings if f.severity == "error" and f not in waiting]:
                raise Unreadable(faults[0])
            self._completeness.require_rows(record_set, table.rows)
            self._tables[record_set.name] = table
        return self._tables[record_set.name]

    def _report_faults(self, record_set: str, origin: Origin) -> None:
        """A value that does not fit its field would be lost in silence. A field that the data lacks loads as None."""
        link = origin.via[-1].references if origin.via else None
        names = {origin.field.header, *(field.name for field in origin.field.with_descendants())}
        for finding in self._field_faults.get(link.table if link else record_set, ()):
            if finding.field not in names or origin.file_set:
                continue
            if finding.severity == "error" and finding.code != "missing-column":
                fix = f"{finding.fix} To load the rest, leave `{origin.field.name}` out with `fields`."
                raise Unreadable(replace(finding, fix=fix.strip()))
            if finding.severity != "note" and origin.field.id:  # of a declared field
                warnings.warn(ReleaseWarning(finding), stacklevel=3)

    def _through_mlcroissant(
        self, record_set: RecordSet, split: str | None, wanted: list[str] | None, where: Mapping[str, Any]
    ) -> MlcroissantRecords:
        try:
            given = mlcroissant_input(self._published, record_set)
        except Unavailable as error:
            fix = "Download or clone the data, and name its folder with data=."
            if not self._download:
                fix = "Name its folder with data=, or fetch it with download=True."
            raise CannotRun(f"`{record_set.name}` cannot be loaded: {error}. {fix}") from None
        by_id = {file.id: file.path for file in self._published.declared.files}
        for path in (*given.members, *(str(by_id[id]) for id in given.files)):
            self._files.verify(path)
        known = {field.name: field for field in record_set.fields}
        keys = expand(known if wanted is None else wanted, list(known), known, record_set.name)
        where = {**where, **({} if split is None else {"split": split})}
        tests = {expand([key], [], known, record_set.name)[0]: as_test(condition) for key, condition in where.items()}
        return MlcroissantRecords(
            given, record_set, {key: info_of(key, known[key], record_set.name) for key in keys}, tests
        )
