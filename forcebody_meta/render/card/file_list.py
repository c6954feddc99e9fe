"""The card's list of files, with a row for each kind of them, and the names of those that no record describes."""

from collections.abc import Callable, Mapping, Sequence

from forcebody_meta.core.model import CARD, CROISSANT, FileObject, Json
from forcebody_meta.core.text import code_span, counted, human_size, listing, markdown_table
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.unread_files import by_extension, partly_read_files, unread_files
from forcebody_meta.source.resolve.record_sets import TWINS
from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.storage.paths import suffix

from .data_files import Config

_MOST_ALIKE = 3  # files that have a row each
_MOST_TABLES_APART = 8
_MOST_ROWS = 60
_MOST_OPEN_ROWS = 15
_MOST_UNREAD_FORMATS = 10


def file_list(resolved: Resolved, configs: Mapping[str, Config]) -> Json:
    release, contents = resolved.release, resolved.contents
    rows = [
        [code_span(listing(s.includes, 2), True), _extent(s.count or 0, s.size or 0), s.description]
        for s in release.file_sets
    ]
    data = [file for file in release.files if file.size is not None]
    has_many_tables = len(release.record_sets) > _MOST_TABLES_APART
    of_tables = {path for table in release.record_sets for path in table.paths} if has_many_tables else set()
    rows += _rows(data, contents, lambda file: "The tables." if file.path in of_tables else file.description)
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [[f"{len(rows) - _MOST_ROWS:,} more", "", f"See `{CROISSANT}`."]]
    copies = {path for config in configs.values() for path in config.copies}
    copies |= {table.twin for table in release.record_sets if table.twin}
    outputs = [file for file in release.files if file.size is None and file.path != CARD]
    generated = "The tables' rows as Parquet, for mlcroissant and `datasets`."
    rows += _rows(outputs, contents, lambda file: generated if file.path in copies else file.description)
    rows.append([f"`{CROISSANT}`", "", "This metadata for machines: Croissant 1.1, with Responsible AI fields."])
    return {
        "files": markdown_table(["Path", "Size", "Content"], rows),
        "are_files_folded": len(rows) > _MOST_OPEN_ROWS,
        "has_twins": bool(release.record_sets) and any(str(file.path).startswith(f"{TWINS}/") for file in outputs),
        "unread": _named(unread_files(contents), contents),
        "partly_read": _named(partly_read_files(contents), contents),
    }


def _rows(files: Sequence[FileObject], contents: Contents, purpose: Callable[[FileObject], str]) -> list[list[str]]:
    """Many files with one purpose and extension share a row."""
    groups: dict[tuple[str, str], list[FileObject]] = {}
    for file in files:
        groups.setdefault((purpose(file), suffix(str(file.path))), []).append(file)
    rows = []
    for (description, _), group in groups.items():
        if len(group) <= _MOST_ALIKE:
            rows += [[code_span(f.path, True), _extent(1, f.size), f.description] for f in group]
            continue
        patterns = globs_for([str(file.path) for file in group], contents.paths)
        size = None if group[0].size is None else sum(file.size or 0 for file in group)
        rows.append([listing((code_span(p, True) for p in patterns), 3), _extent(len(group), size), description])
    return rows


def _extent(files: int, size: int | None) -> str:
    parts = [counted(files, "file") if files != 1 else "", "" if size is None else human_size(size)]
    return ", ".join(filter(None, parts))


def _named(paths: Sequence[str], contents: Contents) -> list[str]:
    """A line for each extension."""
    groups, privacy = list(by_extension(paths).values()), PrivacyFilter.of(contents)
    if len(groups) > _MOST_UNREAD_FORMATS:
        groups[_MOST_UNREAD_FORMATS:] = [[path for group in groups[_MOST_UNREAD_FORMATS:] for path in group]]
    return [listing((code_span(privacy.text(path)) for path in group[:3]), 3, len(group)) for group in groups]
