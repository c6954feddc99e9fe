"""Gives every file in the data folder its place: in a table, in a set, or on its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from forcebody_meta.core.findings import has_errors
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import claim, identifier, nearest
from forcebody_meta.data.infer.groups import file_groups
from forcebody_meta.data.infer.patterns import globs_for, outline
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind, companions_of
from forcebody_meta.formats.gridded.zarr_paths import part_patterns, store_roots
from forcebody_meta.formats.registry import (
    TRIAL_TABLE,
    WEBDATASET,
    ZARR,
    array_format,
    as_table,
    format_named,
    is_archive,
    recording_format,
    table_format,
)
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SetSpec, SourceSpec, TableSpec
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import composed, is_glob, is_safe, matching, stem, suffix, tidy
from forcebody_meta.storage.patterns import PART, is_too_loose, pattern_regex

from .archives import members_reached, samples_among

_MOST_FREE_PARTS = 12


@dataclass
class SetPlan:
    spec: SetSpec | None  # None for a set that no entry declares
    patterns: list[str]
    members: list[str]
    holds_arrays: bool
    kind: Kind = BY_EXTENSION
    serves: str = ""  # the set whose companions it holds


@dataclass
class Inventory:
    paths: list[str]  # of all the data files
    tables: dict[str, list[str]] = field(default_factory=dict)
    split_of: dict[str, dict[str, str]] = field(default_factory=dict)  # by table and path
    sets: dict[str, SetPlan] = field(default_factory=dict)
    singles: list[str] = field(default_factory=list)  # the files in no set, tables among them

    @property
    def kinds(self) -> dict[str, Kind]:
        """By path, for the members of sets that lie in archives or are not read by their extension."""
        real = set(self.paths)
        return {p: s.kind for s in self.sets.values() for p in s.members if any(s.kind) or p not in real}


def derived_paths(spec: SourceSpec) -> dict[str, str]:
    """Where `build` writes each table that is derived from file names."""
    return {name: tidy(t.path or name + t.derive.extension) for name, t in spec.tables.items() if t.derive}


def take_inventory(spec: SourceSpec, paths: list[str], store: Store, log: Log) -> Inventory:
    inventory = Inventory(paths)
    free = dict.fromkeys(paths)
    alone = [path for name, table in spec.tables.items() for path in _plan_table(inventory, name, table, store, log)]
    for name, entry in spec.files.items():
        if not entry.glob and not is_glob(name) and (path := tidy(entry.path or name)) in free:
            alone.append(path)
    for path in alone:
        if not array_format(path):  # an array file also joins a set, so that SCHEMA has its fields
            free.pop(path, None)
    for name, entry in spec.arrays.items():
        _plan_set(inventory, name, SetPlan(entry, list(entry.glob), [], True), free, store, log)
    for name, entry in spec.files.items():
        patterns = list(entry.glob) or ([name] if is_glob(name) else [])
        _plan_set(inventory, name, SetPlan(entry, patterns, [], False), free, store, log)
    alone += [archive for path in (*alone, *inventory.kinds) if (archive := store.archive_of(path))]
    alone = [path for path in dict.fromkeys(alone) if not store.archive_of(path)]
    for archive in filter(is_archive, alone):  # `containedIn` needs a FileObject to point at
        free.pop(archive, None)
    taken = {*spec.tables, *inventory.sets, "dataset"}
    _plan_undeclared_stores(inventory, free, taken)
    for name, plan in list(inventory.sets.items()):
        _plan_companions(inventory, name, plan, free, taken, store)
    for name, (patterns, members) in file_groups(list(free), taken).items():
        inventory.sets[name] = SetPlan(None, patterns, members, _is_described(members))
        for path in members:
            del free[path]
    inventory.singles = list(dict.fromkeys([*alone, *free]))
    return inventory


def _plan_table(inventory: Inventory, name: str, table: TableSpec, store: Store, log: Log) -> list[str]:
    """Returns the files that the table names."""
    if table.derive:
        return []
    inner = members_reached(filter(None, [table.path, *table.splits.files.values()]), inventory.paths, store, log)
    paths = [*(path for path in inventory.paths if not is_archive(path)), *inner] if inner else inventory.paths
    by_split = {split: _find(path, paths, log) for split, path in table.splits.files.items()}
    inventory.split_of[name] = {path: split for split, files in by_split.items() for path in files}
    in_splits = [path for files in by_split.values() for path in files]
    if table.path is not None:
        members = _find(table.path, paths, log)
    else:
        members = in_splits if all(by_split.values()) else []
        is_reported = has_errors([f for f in log.source.findings if (f.field or "").startswith(f"tables.{name}.")])
        if not by_split and not is_reported:
            log.report("missing-key", f"`tables.{name}.path` is missing.", name, "Name the table's file.")
    if members:
        # mlcroissant reads Parquet shards in the order of their paths.
        inventory.tables[name] = sorted(members) if as_table(members[0]).columnar else members
    return [
        *members,
        *in_splits,
        *(path for wanted in table.splits.lists.values() for path in _find(wanted, inventory.paths, log)),
    ]


def _is_described(members: list[str]) -> bool:
    return bool(members) and all(map(recording_format, members))


def _plan_set(inventory: Inventory, name: str, plan: SetPlan, free: dict[str, None], store: Store, log: Log) -> None:
    if not plan.patterns or not all([is_inside(pattern, log) for pattern in plan.patterns]):  # noqa: C419  (report each)
        return
    _choose_members(plan, inventory, free, store, log)
    if not plan.members:
        kind = "recording" if plan.holds_arrays else "file"
        log.report(
            "empty-pattern", f"`{plan.patterns[0]}` matches no {kind} that is still unclaimed.", plan.patterns[0]
        )
    elif name in log.source.spec.tables or name in inventory.sets:
        log.report("invalid-value", f"`{name}` already names a table or a set.", name, "Rename one of them.")
    else:
        inventory.sets[name] = plan
        for path in plan.members:
            free.pop(path, None)


def _choose_members(plan: SetPlan, inventory: Inventory, free: dict[str, None], store: Store, log: Log) -> None:
    entry = plan.spec or SetSpec()
    plan.kind = Kind(entry.format or "", entry.reading if entry.reading != Reading() else None)
    if plan.holds_arrays:
        _name_stores(plan, inventory.paths)
    matches = matching(plan.patterns, inventory.paths if format_named(entry.format).over_table else free)
    through = [p for p in plan.patterns if any(map(is_archive, p.split("/")[:-1]))]
    if plan.holds_arrays and not through and all(map(is_archive, plan.patterns)):  # they stand for their members
        inner = members_reached(plan.patterns, inventory.paths, store, log)
        if format_named(entry.format).samples or (not entry.format and not all(map(recording_format, inner))):
            extension, inner = samples_among(inner, log)
            plan.kind, ending = Kind(WEBDATASET.name), f"*.{extension}"
        else:
            ending = "*"
        plan.patterns, matches = [f"{pattern}/**/{ending}" for pattern in plan.patterns], inner
    elif inner := matching(through, members_reached(through, inventory.paths, store, log)):
        if matches:
            log.report("invalid-value", "A set lies either in archives or outside them.", through[0], "Make two sets.")
        matches = inner
    if not plan.holds_arrays:
        plan.members, plan.holds_arrays = matches, _is_described(matches)
    elif plan.kind.format:
        plan.members = matches
    else:
        plan.members = list(filter(recording_format, matches))
        if not plan.members:  # nothing else could be meant of CSV or plain text
            plan.kind = plan.kind._replace(format=TRIAL_TABLE.name)
            plan.members = [path for path in matches if table_format(path) or suffix(path).lower() == ".txt"]
    if plan.kind.reading and not format_named(plan.kind.format).takes_reading:
        log.report("invalid-value", "Keys for reading a table need `format: table`.", plan.patterns[0])


def _plan_undeclared_stores(inventory: Inventory, free: dict[str, None], taken: set[str]) -> None:
    alike: dict[str, list[str]] = {}
    for root in (root for root in store_roots(inventory.paths) if root in free):
        alike.setdefault(outline(root), []).append(root)
        del free[root]
    for roots in alike.values():
        name = claim(identifier(stem(roots[0].rpartition("/")[0])), taken)
        inventory.sets[name] = SetPlan(None, globs_for(roots, inventory.paths), roots, True, Kind(ZARR.name))


def _name_stores(plan: SetPlan, paths: list[str]) -> None:
    """A source may name a store by its folder, or by all that is in it. The set has just its root document."""
    roots = {root.rpartition("/")[0]: root for root in store_roots(paths)}
    if not roots or plan.kind.format not in ("", ZARR.name):
        return
    named = {*matching(plan.patterns, roots.values()), *map(roots.__getitem__, matching(plan.patterns, roots))}
    others = [path for path in matching(plan.patterns, paths) if path not in named]
    if named and not any(map(recording_format, others)):
        if set(matching(plan.patterns, paths)) != named:
            plan.patterns = globs_for(sorted(named), paths)
        plan.kind = plan.kind._replace(format=ZARR.name)


def _plan_companions(
    inventory: Inventory, name: str, plan: SetPlan, free: dict[str, None], taken: set[str], store: Store
) -> None:
    """Such as the signal files of WFDB headers. They load with their record, and form a set for other readers."""
    beside = (other for path in plan.members for other in companions_of(store, path, plan.kind))
    if plan.holds_arrays and (members := sorted({path for path in beside if path in free})):
        patterns = _store_patterns(plan, members, inventory.paths) or globs_for(members, inventory.paths)
        inventory.sets[claim(f"{name}_companions", taken)] = SetPlan(None, patterns, members, False, serves=name)
        for path in members:
            del free[path]


def _store_patterns(plan: SetPlan, parts: list[str], paths: list[str]) -> list[str]:
    """Empty unless the set is of stores, and a few patterns find just their parts."""
    if not format_named(plan.kind.format).is_folder:
        return []
    folders = (pattern.removesuffix(pattern.rpartition("/")[2]) for pattern in plan.patterns)
    patterns = [pattern for pattern in part_patterns(folders, plan.members, parts) if matching([pattern], parts)]
    return patterns if sorted(matching(patterns, paths)) == parts else []


def is_inside(path: str, log: Log) -> bool:
    if not is_safe(path):
        log.report("unsafe-path", f"`{path}` leads out of the release.", path)
    return is_safe(path)


def is_usable_pattern(pattern: str, log: Log) -> bool:
    if is_too_loose(pattern, _MOST_FREE_PARTS):
        message = f"A pattern takes up to {_MOST_FREE_PARTS} parts, with some text between them."
        log.report("invalid-value", message, pattern)
        return False
    return is_inside(pattern, log)


def _find(wanted: str, paths: list[str], log: Log) -> list[str]:
    """The one file of that name, or else the table files in that folder or under that pattern."""
    if not is_inside(wanted, log):
        return []
    path = composed(tidy(wanted))
    if same := [tidy(wanted)] if tidy(wanted) in paths else [p for p in paths if composed(p) == path]:
        return same[:1]
    if PART.search(path):
        if not is_usable_pattern(wanted, log):
            return []
        matches = [p for p in paths if pattern_regex(path).fullmatch(composed(p))]
    elif is_glob(path):
        matches = matching([path], paths)
    else:
        matches = [p for p in paths if composed(p).startswith(path.rstrip("/") + "/") and table_format(p)]
    if not matches:
        report_missing(wanted, paths, log)
    return matches


def report_missing(wanted: str, paths: Iterable[str], log: Log) -> None:
    close = nearest(wanted, [path for path in paths if path.count("/") <= wanted.count("/") + 1][:2000])
    fix = f"Did you mean `{close}`?" if close else "Correct the path, or name the data folder with --data."
    log.report("missing-file", f"`{wanted}` is not in the data folder.", wanted, fix)
