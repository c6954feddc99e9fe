"""Nothing is dropped in silence: names the data files that a release lists, but whose content is in no record."""

from collections.abc import Iterable

from forcebody_meta.formats.recording import NotSupported
from forcebody_meta.formats.registry import format_of, is_code
from forcebody_meta.storage.paths import matching, suffix

from .contents import Contents
from .documentation import is_about_the_data
from .recordings.opening import Kind, companions_of
from .tables.left_out import parts_left_out

_NOTES_AND_SETTINGS = (".txt", ".yaml", ".yml")


def has_unknown_format(path: str) -> bool:
    """By its name. Documents, code and settings accompany the data, and nobody expects records of them."""
    if format_of(path) or suffix(path).lower() in _NOTES_AND_SETTINGS:
        return False
    return not (is_about_the_data(path) or is_code(path) or path.rpartition("/")[2].startswith("."))


def unread_files(contents: Contents) -> list[str]:
    """Those of a format, or a variant of one, that we do not read."""
    problems = {path: facts.problem[0] for path, facts in contents.facts.items() if facts.problem}
    unsupported = [path for path, code in problems.items() if code == NotSupported.code]
    unknown = set(filter(has_unknown_format, contents.paths))
    if unknown:
        unknown.difference_update(_read_despite_their_names(contents, unknown))
    return sorted(unknown.union(unsupported))


def partly_read_files(contents: Contents) -> list[str]:
    """Those with a sheet, a key, a channel or the like that is in no record."""
    recordings = (path for path, facts in contents.facts.items() if facts.layout and facts.layout.left_out)
    return sorted({*recordings, *parts_left_out(contents.tables.values())})


def by_extension(paths: Iterable[str]) -> dict[str, list[str]]:
    """The commonest first."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(suffix(path).lower(), []).append(path)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _read_despite_their_names(contents: Contents, unknown: set[str]) -> set[str]:
    release = contents.release
    read = {path for table in release.record_sets for path in (*table.paths, *table.splits.files.values())}
    for file_set in release.array_sets:
        members, kind = contents.members[file_set.id], Kind.of(file_set)
        read.update(members, *(companions_of(contents.store, path, kind) for path in members))
    if release.build_info:
        return read.union(matching(release.build_info.read_into_tables, unknown))
    needed = {id for record_set in release.record_sets for id in record_set.needs}
    read.update(file.path for file in release.files if file.id in needed and file.path)
    return read.union(*(contents.members[id] for id in needed.intersection(contents.members)))
