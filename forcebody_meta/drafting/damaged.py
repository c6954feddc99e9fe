"""What to write under `exclude` for a release to build without its damaged files."""

import glob
from collections.abc import Iterable
from dataclasses import replace

from forcebody_meta.core.findings import Finding
from forcebody_meta.data.contents import Contents
from forcebody_meta.source.writer import to_yaml

from .exclusions import as_gitignore

_DAMAGED = "damaged-file"


def offer_exclusions(contents: Contents, findings: list[Finding], comments: dict[str, str]) -> None:
    """In a comment only: whether a file is restored or left out is for its author to say."""
    damaged = {finding.file for finding in findings if finding.code == _DAMAGED and finding.file}
    damaged = {path for path in damaged if not contents.store.archive_of(path)}
    if not damaged:
        return
    paths = sorted({*damaged, *_partners(contents, damaged)})
    lines = to_yaml({"exclude": [as_gitignore(glob.escape(path)) for path in paths]})
    comments["format"] = f"To leave out the damaged files with their partners:\n{lines}"
    fix = "Restore the file, or uncomment `exclude` at the top of the draft, which also names its partners."
    findings[:] = [replace(f, fix=fix) if f.code == _DAMAGED and f.file in damaged else f for f in findings]


def _partners(contents: Contents, damaged: set[str]) -> Iterable[str]:
    """The files that share a row with one, and have no other row."""
    sets = [file_set for file_set in contents.release.file_sets if file_set.row]
    members = {path for file_set in sets for path in contents.members[file_set.id]}
    for name, table in contents.tables.items():
        columns = [s.row.column for s in sets if s.row and s.row.table == name and s.row.column in table.flat]
        rows = [members.intersection(row) for row in table.tuples(list(dict.fromkeys(columns)))] if columns else []
        sound = {path for row in rows if not row & damaged for path in row}
        yield from (path for row in rows if row & damaged for path in row - sound)
