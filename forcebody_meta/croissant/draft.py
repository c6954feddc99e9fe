"""A release that is described only in memory, so that the rules can run on data without a Croissant file."""

from collections.abc import Iterable
from functools import cached_property

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import FileSet, RecordSet, Release
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import table_format

from .published import Published

_WORTH_TELLING = 0.1  # of the bytes that were read


class Draft(Published):
    """Nothing is inferred on top of its contents, and no table is read again."""

    def __init__(
        self, contents: Contents, *, account: str, unread_files: list[str], findings: Iterable[Finding]
    ) -> None:
        """`account` says how the folder was read, and `findings` what went wrong in that."""
        super().__init__(contents.store, None)
        self._contents, self.account, self.unread_files = contents, account, unread_files
        self.problems += findings
        self.declared, self.opened = contents.release, contents.opened

    @cached_property
    def release(self) -> Release:
        return self._contents.release

    @cached_property
    def paths(self) -> list[str]:
        """Without the members of archives, which an outline of a folder lists too."""
        return [path for path in self._contents.paths if path in self.store.files]

    @cached_property
    def unread_data(self) -> list[str]:
        """Of the files that were not read, those that may be tables and are large enough to matter."""
        sizes = {path: entry.size for path, entry in self.store.files.items()}
        unread = [p for p in self.unread_files if p in sizes and (table_format(p) or p.lower().endswith(".txt"))]
        read = sum(sizes.values()) - sum(sizes.get(path, 0) for path in set(self.unread_files))
        return unread if sum(sizes[path] for path in unread) > _WORTH_TELLING * read else []

    def members(self, file_set: FileSet) -> list[str]:
        return list(self._contents.members[file_set.id])

    def table(self, record_set: RecordSet) -> Table | None:
        return self._contents.tables.get(record_set.name)
