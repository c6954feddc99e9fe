"""Gives every file in the data folder its place: in a table, in a set, or on its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..formats.registry import array_format, table_format
from ..infer.groups import file_groups
from ..model import Json
from ..source.loader import Source
from ..store.paths import is_glob, is_safe, matching, tidy
from ..text import as_list, nearest


@dataclass
class SetPlan:
    entry: Json
    patterns: list[str]
    members: list[str]
    holds_arrays: bool


@dataclass
class Inventory:
    paths: list[str]  # of all the data files
    tables: dict[str, list[str]] = field(default_factory=dict)
    sets: dict[str, SetPlan] = field(default_factory=dict)
    singles: list[str] = field(default_factory=list)  # the files in no set, tables among them


def derived_paths(source: Source) -> dict[str, str]:
    """Where `build` writes each table that is derived from file names."""
    tables = source.section("tables")
    return {name: tidy(table.get("path", f"{name}.csv")) for name, table in tables.items() if "derive" in table}


def take_inventory(source: Source, paths: list[str]) -> Inventory:
    inventory = Inventory(paths)
    free = dict.fromkeys(paths)
    alone: list[str] = []
    for name, table in source.section("tables").items():
        if "derive" in table:
            continue
        split_files = [_find(source, path, paths) for path in table.get("splits", {}).get("files", {}).values()]
        if "path" in table:
            members = _find(source, table["path"], paths)
        elif split_files:
            members = [path for files in split_files for path in files] if all(split_files) else []
        else:
            members = []
            if not any(f.field and f.field.startswith(f"tables.{name}.") for f in source.findings):
                source.report("missing-key", f"`tables.{name}.path` is missing.", name, "Name the table's file.")
        if members:
            # mlcroissant reads Parquet shards in the order of their paths.
            inventory.tables[name] = sorted(members) if table_format(members[0]) == "parquet" else members
        alone += [*members, *(path for files in split_files for path in files)]
    for name, entry in source.section("files").items():
        if "glob" not in entry and not is_glob(name) and (path := tidy(entry.get("path", name))) in free:
            alone.append(path)
    for path in alone:
        if not array_format(path):  # an array file also joins a set, so that SCHEMA has its fields
            free.pop(path, None)
    for section in ("arrays", "files"):
        for name, entry in source.section(section).items():
            patterns = as_list(entry.get("glob", name if section == "files" and is_glob(name) else None))
            if patterns:
                _plan_set(source, inventory, name, SetPlan(entry, patterns, [], section == "arrays"), free)
    taken = {*source.section("tables"), *inventory.sets, "dataset"}
    for name, (patterns, members) in file_groups(list(free), taken).items():
        inventory.sets[name] = SetPlan({}, patterns, members, bool(array_format(members[0])))
        for path in members:
            del free[path]
    inventory.singles = list(dict.fromkeys([*alone, *free]))
    return inventory


def _plan_set(source: Source, inventory: Inventory, name: str, plan: SetPlan, free: dict[str, None]) -> None:
    if not all([is_inside(source, pattern) for pattern in plan.patterns]):  # noqa: C419  (report each)
        return
    plan.members = matching(plan.patterns, free)
    if plan.holds_arrays:
        plan.members = [path for path in plan.members if array_format(path)]
    elif plan.members and all(map(array_format, plan.members)):
        plan.holds_arrays = True
    if not plan.members:
        kind = "array file" if plan.holds_arrays else "file"
        source.report(
            "empty-pattern", f"`{plan.patterns[0]}` matches no {kind} that is still unclaimed.", plan.patterns[0]
        )
    elif name in source.section("tables") or name in inventory.sets:
        source.report("invalid-value", f"`{name}` already names a table or a set.", name, "Rename one of them.")
    else:
        inventory.sets[name] = plan
        for path in plan.members:
            del free[path]


def is_inside(source: Source, path: str) -> bool:
    if not is_safe(path):
        source.report("unsafe-path", f"`{path}` leads out of the release.", path)
    return is_safe(path)


def _find(source: Source, wanted: str, paths: list[str]) -> list[str]:
    """The one file of that name, or else the table files in that folder or under that pattern."""
    if not is_inside(source, wanted):
        return []
    path = tidy(wanted)
    if path in paths:
        return [path]
    folder = path.rstrip("/") + "/"
    found = matching([path], paths) if is_glob(path) else [p for p in paths if p.startswith(folder) and table_format(p)]
    if not found:
        report_missing(source, wanted, paths)
    return found


def report_missing(source: Source, wanted: str, paths: Iterable[str], at: str | None = None) -> None:
    close = nearest(wanted, [path for path in paths if path.count("/") <= wanted.count("/") + 1][:2000])
    fix = f"Did you mean `{close}`?" if close else "Correct the path, or name the data folder with --data."
    source.report("missing-file", f"`{wanted}` is not in the data folder.", at or wanted, fix)
