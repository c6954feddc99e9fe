"""Opens the table of a published record set. `check` and `load` both come here, so they read the same values."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import FileSet, RecordSet, Release
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.contents import OpenTables
from forcebody_meta.data.splitting import with_splits
from forcebody_meta.data.tables.reader import is_parquet, options_for, read_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.text_files import Opener, TextFiles
from forcebody_meta.data.tables.text_tables import unsurveyed_table

from .extraction.declared_types import fields_to_cast, with_fields
from .extraction.record_sets import Extraction, origins_needed
from .origins import Origins

_LARGE_BYTES = 2 * MIB  # of a table whose first record should not wait for its last


@dataclass(frozen=True)
class TableOpener:
    release: Release  # as its Croissant file declares it
    tables: OpenTables
    members: Callable[[FileSet], list[str]]
    # Given by `load`, which may verify each file, and needs no findings that take a pass over every row.
    stream_file: Opener | None = None

    def open(self, record_set: RecordSet) -> Table:
        """Raises Unavailable or Unreadable where no table can be had. Lesser faults are in its findings."""
        if record_set.is_extracted:
            return self.extraction(record_set).table()
        table = self.as_stored(record_set)
        return table if self.release.build_info else with_fields(table, fields_to_cast(record_set, table))

    def extraction(self, record_set: RecordSet) -> Extraction:
        """Raises Unavailable where its files are absent."""
        store = self.tables.store
        origins = Origins(self.release, store, self.members)
        needed = {id: origins.of(id) for id in origins_needed(record_set.name, self.release) if id in origins.holders}
        record_sets = {declared.name: declared for declared in self.release.record_sets}
        return Extraction(record_set.name, record_sets, needed, self.stream_file or store.open)

    def as_stored(self, record_set: RecordSet) -> Table:
        """The columns of its table files, or its inline records."""
        if self.stream_file is None or record_set.inline is not None:
            return self.tables.of(record_set)
        paths, reading, open_file = streamed_paths(record_set), options_for(record_set), self.stream_file
        self.tables.store.prefetch(paths)
        if paths != record_set.paths:
            return replace(read_table(open_file, paths, Reading(), with_survey=False), stored=None)
        is_one_text = len(paths) == 1 and not (is_parquet(paths, reading) or reading.split_column or reading.pattern)
        if record_set.rows and not record_set.twin and is_one_text and self._is_large_and_as_built(paths[0], open_file):
            if table := unsurveyed_table(TextFiles(open_file, paths, reading), record_set.rows):
                return table
        return with_splits(read_table(open_file, paths, reading, with_survey=False), reading, open_file)

    def _is_large_and_as_built(self, path: str, open_file: Opener) -> bool:
        """Whether it has the size at which `build` counted its rows."""
        size = next((file.size for file in self.release.files if file.path == path), None) or 0
        if size <= _LARGE_BYTES or not self.tables.store.has(path):
            return False
        with open_file(path) as file:
            return file.seek(0, io.SEEK_END) == size


def streamed_paths(record_set: RecordSet) -> tuple[str, ...]:
    """A twin is quicker to read than text, unless it has as text what mlcroissant cannot cast."""
    return (record_set.twin,) if record_set.twin and not record_set.is_twin_cast else record_set.paths
