"""A file or a folder for each task, subject or language, as benchmarks have them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from forcebody_meta.core.model import Json
from forcebody_meta.core.reading import WHOLE_FILE
from forcebody_meta.core.text import claim, counted, identifier, without_empty
from forcebody_meta.drafting.grouping import FEWEST, clusters, grouped
from forcebody_meta.drafting.probes import Probe, starts_with_only
from forcebody_meta.drafting.table_names import distinct_name
from forcebody_meta.drafting.task_names import TaskNames, are_languages, shared_ends, task_names
from forcebody_meta.formats.datasets_configs import split_of_shard
from forcebody_meta.formats.registry import as_table
from forcebody_meta.formats.tabular.json_outline import SPLIT_COLUMN, SPLITS
from forcebody_meta.source.resolve.record_sets import MOST_CONFIGS
from forcebody_meta.storage.patterns import pattern_regex

from .base import Claim, Folder

_LIKE_COLUMNS = 0.8  # the share of their columns that two files of one table have in common
_SHARED_KEYS = 0.6  # the share of each file's keys that all files have, where they are one table with optional keys
_FEWEST_SHARED_KEYS = 5
_MOST_GUESSED_SPLITS = 3
_LANGUAGE_COLUMNS = ("lang", "language")
_ANSWERS = re.compile(r"answer|label|gold(.?standard)?$|solution|reference|target|truth", re.I)  # they need no configs
_OPTION_COLUMNS = re.compile(r"[A-D]|choices|options", re.I)
_TASK_COLUMNS = re.compile(r"question|input|prompt|instruction|query|answer|target|premise|sentence|ground_truth", re.I)


@dataclass(frozen=True)
class _Family:
    """Files whose paths differ by task and split."""

    names: TaskNames
    probes: dict[str, Probe]  # by path

    def kinds(self) -> list[list[str]]:
        """The tasks, grouped by like columns, with the largest group first."""
        columns: dict[str, frozenset[str]] = {}
        for path, task in self.names.task_of.items():
            columns[task] = columns.get(task, frozenset()) | self.probes[path].names
        shared = len(frozenset.intersection(*columns.values()))
        format = as_table(next(iter(self.probes)))
        if shared >= max(_FEWEST_SHARED_KEYS, _SHARED_KEYS * max(map(len, columns.values()))):
            if len(columns) >= FEWEST and not format.delimiter and not format.columnar:
                return [list(columns)]
        return sorted(clusters(columns, columns.__getitem__, _LIKE_COLUMNS, takes_subsets=False), key=len, reverse=True)


def recognise(folder: Folder) -> Claim | None:
    tables: dict[str, Json] = {}
    claimed: dict[str, str] = {}  # each path's task
    read: set[Probe] = set()
    configs: set[str] = set()
    for family in _families(folder):
        if read.isdisjoint(family.probes.values()) and (entries := _entries(family, folder)):
            tasks = set(family.names.task_of.values())
            has_configs = configs.isdisjoint(tasks) or not _ANSWERS.search(family.names.subject)
            for name, entry in entries:
                if not claimed.keys().isdisjoint(family.probes):  # a further list or sheet of the same files
                    name = entry.get("records") or entry.get("sheet") or name
                elif name in folder.taken and family.names.subject not in ("", name):
                    name = f"{family.names.subject}_{name}"
                own = list(filter(pattern_regex(entry["path"]).fullmatch, family.probes)) or list(family.probes)
                name = distinct_name(identifier(name), own, (), folder.taken)
                tables[name] = entry if has_configs else without_empty(entry | {"tasks": None})
            configs |= tasks
            read.update(family.probes.values())
            claimed |= family.names.task_of
    if not tables:
        return None
    evidence = f"files for each of {counted(len(set(claimed.values())), 'task')}"
    return Claim(evidence=evidence, source={"tables": tables}, paths=list(claimed))


def _families(folder: Folder) -> list[_Family]:
    probes = [probe for probe in folder.probes(folder.paths) if probe.records != WHOLE_FILE and not probe.is_signal]
    probes = [probe for probe in probes if probe.path not in folder.repeats]
    families = []
    for group in grouped(probes, lambda probe: tuple(probe.keys.items())):
        by_path = {probe.path: probe for probe in group}
        for names in task_names(list(by_path)):
            family = _with_guessed_splits(_Family(names, {path: by_path[path] for path in names.task_of}))
            if _has_tasks(family, group, folder):
                families.append(family)
    return sorted(families, key=lambda family: (-len(family.probes), min(map(len, family.probes))))


def _with_guessed_splits(family: _Family) -> _Family:
    """A few folders that each have every task, with that task's own columns, are taken for splits.

    Tasks that all have like columns are left alone, since `datasets` has served those as one split.
    """
    names = family.names.with_folder_as_split()
    if names is None:
        return family
    folders, tasks, split = set(names.split_of.values()), names.task_of, _Family(names, family.probes)
    forms = {(task, family.probes[path].names) for path, task in tasks.items()}
    is_a_grid = len(forms) == len(set(tasks.values())) and len(tasks) == len(forms) * len(folders)
    are_splits = is_a_grid and len(folders) <= _MOST_GUESSED_SPLITS and not are_languages(folders)
    return split if are_splits and len(split.kinds()) > 1 else family


def _has_tasks(family: _Family, others: Sequence[Probe], folder: Folder) -> bool:
    """The tables of a database also differ by name, but have neither like columns nor splits."""
    kinds = family.kinds()
    tasks = sum(map(len, kinds))
    if tasks > MOST_CONFIGS or folder.is_named:
        return tasks <= MOST_CONFIGS
    if _are_splits(family, others) or _is_one_task(family.names):
        return False
    is_narrow = any(len(probe.names) == 1 for probe in family.probes.values())  # two such may be alike by chance
    are_alike = len(kinds[0]) > (2 if is_narrow else 1) and 2 * len(kinds[0]) >= tasks
    return are_alike or len(set(family.names.split_of.values())) > 1


def _is_one_task(names: TaskNames) -> bool:
    """train_clean.tsv and test_clean.tsv share an ending, and test_clean_masked.tsv is a variant of one of them."""
    tasks = names.task_of
    shortest = min(tasks.values(), key=len)
    longer = [path for path, task in tasks.items() if task != shortest]
    splits = {names.split_of.get(path) for path in tasks}
    are_variants = all(re.match(rf"{re.escape(shortest)}[-_.]", tasks[path]) for path in longer)
    return are_variants and {names.split_of.get(path) for path in longer} < splits


def _are_splits(family: _Family, others: Sequence[Probe]) -> bool:
    """Such as test_easy.csv and test_hard.csv beside train.csv."""
    if family.names.split_of and all(map(split_of_shard, family.probes)):
        return True
    first = next(iter(family.probes.values()))
    parent = first.path.rpartition("/")[0]
    beside = (p for p in others if p.path not in family.probes and p.path.rpartition("/")[0] == parent)
    return bool(family.names.split_of) and any(probe.names >= first.names for probe in beside)


def _entries(family: _Family, folder: Folder) -> list[tuple[str, Json]]:
    """A table for each kind of task. Empty if the patterns would find other files too."""
    names, kinds = family.names, family.kinds()
    columns = {name for probe in family.probes.values() for name in probe.names}
    parts = [claim(name, {*columns, "split"}) for name in _part_names(names, columns)]
    if len(parts) == 1:
        parts = [next((name for name in _LANGUAGE_COLUMNS if _repeats(family, name, names.task_of, folder)), parts[0])]
    is_free = "split" not in columns or _repeats(family, "split", names.split_of, folder)
    split_part = "split" if is_free else claim("file_split", set(columns))
    entries = []
    for number, tasks in enumerate(kinds):
        members = [path for path, task in names.task_of.items() if task in set(tasks)]
        # The largest kind is left open, so that a new task needs no edit.
        is_open = number == 0 and len(tasks) > 1
        patterns = names.patterns(members, parts, split_part, is_open=is_open, paths=folder.all_paths)
        pattern = next((text for text in patterns if _finds_just(text, members, folder.all_paths)), None)
        if pattern is None:
            return []
        entry = {
            "path": pattern,
            **family.probes[members[0]].keys,
            "tasks": (parts[0] if len(parts) == 1 else parts) if len(tasks) > 1 else None,
            "splits": {"by": split_part} if split_part in pattern_regex(pattern).groupindex else None,
        }
        entry |= {"splits": {"by": SPLIT_COLUMN}} if entry.get("orient") == SPLITS else {}
        name = (names.subject or folder.name) if is_open else _name_of_kind(tasks)
        entries.append((name, without_empty(entry)))
    return entries


def _repeats(family: _Family, column: str, values: dict[str, str], folder: Folder) -> bool:
    """Whether the column says what each file's path does. The part then takes its name, and adds no second one."""
    probes = family.probes
    return bool(values) and all(starts_with_only(folder.store, probes[p], column, own) for p, own in values.items())


def _name_of_kind(tasks: list[str]) -> str:
    start = shared_ends(tasks)[0].strip("-_. ")
    return start or (f"{tasks[0]}_and_{tasks[1]}" if len(tasks) == 2 else f"{tasks[0]}_and_others")


def _finds_just(pattern: str, members: Sequence[str], paths: Sequence[str]) -> bool:
    return set(filter(pattern_regex(pattern).fullmatch, paths)) == set(members)


def _part_names(names: TaskNames, columns: set[str]) -> list[str]:
    """What the varying parts of the paths are, as far as their values and the columns tell."""
    if any(map(_OPTION_COLUMNS.fullmatch, columns)):
        usual = "subject"
    else:
        usual = "task" if any(map(_TASK_COLUMNS.search, columns)) else "subset"
    found = ["language" if are_languages(values) else "" for values in names.values]
    others = iter(["group", usual][-found.count("") :])
    return [name or next(others) for name in found]
