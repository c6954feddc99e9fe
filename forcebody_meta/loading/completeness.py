"""Whether the data is all there: `load`, `sample` and `export` never give less than the release records, unasked."""

from collections.abc import Sequence

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import FileSet, RecordSet
from forcebody_meta.core.text import counted, listing
from forcebody_meta.croissant.distribution import members_among
from forcebody_meta.croissant.extraction.record_sets import origins_needed
from forcebody_meta.croissant.published import Published

_FIX = (
    "Restore the data, or build again if the change is meant. "
    "To take what is there, pass partial=True (on the command line, --partial)."
)


class Completeness:
    """Each `require_` method raises Unreadable where something is absent, unless a partial copy is allowed."""

    def __init__(self, published: Published, *, partial: bool) -> None:
        self.published, self.allows_partial = published, partial
        self._whole_sets: set[str] = set()

    def require_rows(self, record_set: RecordSet, rows: int) -> None:
        if record_set.rows is None:
            for path in record_set.paths if self.published.build_info else ():
                self._require_size(path)
        elif rows < record_set.rows:
            message = f"`{record_set.name}` has {counted(rows, 'row')}, and the release records {record_set.rows:,}."
            self._refuse("row-count", message, next(iter(record_set.paths), None))

    def _require_size(self, path: str) -> None:
        """For the file of a split, whose rows the release does not count."""
        store = self.published.store
        recorded = next((file.size for file in self.published.declared.files if file.path == path), None)
        if recorded and store.has(path) and store.lone_entry(path).size < recorded:
            self._refuse("size-mismatch", f"It is shorter than the {recorded:,} bytes that the release records.", path)

    def require_shards(self, record_set: RecordSet, paths: Sequence[str]) -> tuple[str, ...]:
        """Returns those of `paths` that are there. If none is, the reader says how to get the data."""
        present = {path: None for path in paths if self.published.store.contains(path)}
        if present:
            self._require_none(record_set.name, [path for path in paths if path not in present])
        declared = self.published.declared
        if not self.published.build_info and record_set.name in declared.tables:
            origins = origins_needed(record_set.name, declared)
            for file_set in declared.file_sets:
                if file_set.id in origins and self.published.members(file_set):
                    self.require_members(file_set)
        return tuple(present or paths)

    def require_members(self, file_set: FileSet) -> None:
        if file_set.id in self._whole_sets:
            return
        members = set(self.published.members(file_set))
        if not file_set.in_archive and not file_set.archives:
            listed = members_among(file_set, list(self.published.digests))
            absent = [path for path in listed if path not in members and not self.published.store.has(path)]
            self._require_none(file_set.name, absent)
        if file_set.count is not None and len(members) < file_set.count:
            files = counted(len(members), "file")
            self._refuse("missing-file", f"`{file_set.name}` has {files}, and the release records {file_set.count:,}.")
        self._whole_sets.add(file_set.id)

    def require_every_file(self) -> None:
        """Of the data. Outputs can be made anew."""
        published = self.published
        data = [path for path in published.digests if path not in published.metadata_paths]
        self._require_none(published.declared.name, [path for path in data if not published.store.has(path)])

    def _require_none(self, owner: str, absent: Sequence[str]) -> None:
        if absent:
            message = f"`{owner}` lacks {counted(len(absent), 'file')} that the release records: {listing(absent, 3)}."
            self._refuse("missing-file", message, absent[0])

    def _refuse(self, code: str, message: str, path: str | None = None) -> None:
        if not self.allows_partial:
            raise Unreadable(Finding(code, message, path, fix=_FIX))
