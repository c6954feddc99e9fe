"""Gives every file in the data folder its place: in a table, in a set, or on its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..formats.registry import array_format, table_format
from ..infer.groups import file_groups
from ..source.log import Log
from ..source.specs import SetSpec, SourceSpec, TableSpec
from ..store.paths import composed, is_glob, is_safe, matching, tidy
from ..store.patterns import PART, pattern_regex
from ..text import nearest

_MOST_FREE_PARTS = 12


@dataclass
class SetPlan:
    spec: SetSpec | None  # None for a set that no entry declares
    patterns: list[str]
    members: list[str]
    holds_arrays: bool


@dataclass
class Inventory:
    paths: list[str]  # of all the data files
    tables: dict[str, list[str]] = field(default_factory=dict)
    split_of: dict[str, dict[str, str]] = field(default_factory=dict)  # by table and path
    sets: dict[str, SetPlan] = field(default_factory=dict)
    singles: list[str] = field(default_factory=list)  # the files in no set, tables among them


def derived_paths(spec: SourceSpec) -> dict[str, str]:
    """Where `build` writes each table that is derived from file names."""
    return {name: tidy(table.path or f"{name}.csv") for name, table in spec.tables.items() if table.derive}


def take_inventory(spec: SourceSpec, paths: list[str], log: Log) -> Inventory:
    inventory = Inventory(paths)
    free = dict.fromkeys(paths)
    alone = [path for name, table in spec.tables.items() for path in _plan_table(inventory, name, table, log)]
    for name, entry in spec.files.items():
        if not entry.glob and not is_glob(name) and (path := tidy(entry.path or name)) in free:
            alone.append(path)
    for path in alone:
        if not array_format(path):  # an array file also joins a set, so that SCHEMA has its fields
            free.pop(path, None)
    for name, entry in spec.arrays.items():
        _plan_set(inventory, name, SetPlan(entry, list(entry.glob), [], True), free, log)
    for name, entry in spec.files.items():
        patterns = list(entry.glob) or ([name] if is_glob(name) else [])
        _plan_set(inventory, name, SetPlan(entry, patterns, [], False), free, log)
    taken = {*spec.tables, *inventory.sets, "dataset"}
    for name, (patterns, members) in file_groups(list(free), taken).items():
        inventory.sets[name] = SetPlan(None, patterns, members, bool(array_format(members[0])))
        for path in members:
            del free[path]
    inventory.singles = list(dict.fromkeys([*alone, *free]))
    return inventory


def _plan_table(inventory: Inventory, name: str, table: TableSpec, log: Log) -> list[str]:
    """Returns the files that the table names."""
    if table.derive:
        return []
    by_split = {split: _find(path, inventory.paths, log) for split, path in table.splits.files.items()}
    inventory.split_of[name] = {path: split for split, files in by_split.items() for path in files}
    in_splits = [path for files in by_split.values() for path in files]
    if table.path is not None:
        members = _find(table.path, inventory.paths, log)
    else:
        members = in_splits if all(by_split.values()) else []
        is_reported = any(f.field and f.field.startswith(f"tables.{name}.") for f in log.source.findings)
        if not by_split and not is_reported:
            log.report("missing-key", f"`tables.{name}.path` is missing.", name, "Name the table's file.")
    if members:
        # mlcroissant reads Parquet shards in the order of their paths.
        inventory.tables[name] = sorted(members) if table_format(members[0]) == "parquet" else members
    return [
        *members,
        *in_splits,
        *(path for wanted in table.splits.lists.values() for path in _find(wanted, inventory.paths, log)),
    ]


def _plan_set(inventory: Inventory, name: str, plan: SetPlan, free: dict[str, None], log: Log) -> None:
    if not plan.patterns or not all([is_inside(pattern, log) for pattern in plan.patterns]):  # noqa: C419  (report each)
        return
    plan.members = matching(plan.patterns, free)
    if plan.holds_arrays:
        plan.members = [path for path in plan.members if array_format(path)]
    elif plan.members and all(map(array_format, plan.members)):
        plan.holds_arrays = True
    if not plan.members:
        kind = "array file" if plan.holds_arrays else "file"
        log.report(
            "empty-pattern", f"`{plan.patterns[0]}` matches no {kind} that is still unclaimed.", plan.patterns[0]
        )
    elif name in log.source.spec.tables or name in inventory.sets:
        log.report("invalid-value", f"`{name}` already names a table or a set.", name, "Rename one of them.")
    else:
        inventory.sets[name] = plan
        for path in plan.members:
            del free[path]


def is_inside(path: str, log: Log) -> bool:
    if not is_safe(path):
        log.report("unsafe-path", f"`{path}` leads out of the release.", path)
    return is_safe(path)


def is_usable_pattern(pattern: str, log: Log) -> bool:
    """Parts that touch, or very many, would take a regular expression too long to tell apart."""
    touch = "}{" in PART.sub(lambda part: "" if part[2] else "{}", pattern)
    if touch or pattern_regex(pattern).groups > _MOST_FREE_PARTS:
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
        found = [p for p in paths if pattern_regex(path).fullmatch(composed(p))]
    elif is_glob(path):
        found = matching([path], paths)
    else:
        found = [p for p in paths if composed(p).startswith(path.rstrip("/") + "/") and table_format(p)]
    if not found:
        report_missing(wanted, paths, log)
    return found


def report_missing(wanted: str, paths: Iterable[str], log: Log) -> None:
    close = nearest(wanted, [path for path in paths if path.count("/") <= wanted.count("/") + 1][:2000])
    fix = f"Did you mean `{close}`?" if close else "Correct the path, or name the data folder with --data."
    log.report("missing-file", f"`{wanted}` is not in the data folder.", wanted, fix)
