"""BIDS: a folder for each participant, with entities in the names of files and sidecars beside or above them."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import counted, identifier, listing, without_empty
from forcebody_meta.data.bids_runs import ACCOMPANYING, DEVICES, INHERITED, column_of, inherited, run_entities, runs_of
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.data.recordings.opening import companions_of
from forcebody_meta.formats.registry import BIDS_TABLE, recording_format
from forcebody_meta.formats.signals.bids_names import Name, applicable, parse_name, root_of
from forcebody_meta.source.resolve.derived.runs import KEY
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.paths import matching

from .base import Claim, Folder
from .bids_tables import tables_of

_DESCRIPTION = "dataset_description.json"
_USUAL_SHARE = 0.75  # of the runs: if that many have a kind of file, the others are reported
_ENTITIES = {
    "sub": "The participant.",
    "ses": "The session.",
    "task": "The task.",
    "run": "Its number among the runs that are otherwise alike.",
    "acq": "The label of its way of acquisition.",
}
_SUFFIXES = {
    "bold": "The functional MRI",
    "eeg": "The EEG",
    "ieeg": "The intracranial EEG",
    "emg": "The EMG",
    "meg": "The MEG",
    "motion": "The tracked motion",
    "physio": "The physiological signals",
    "stim": "The stimulus signals",
    "events": "The events",
    "channels": "The channels",
}


@dataclass
class _Set:
    """Files of one kind, of which a run has at most one."""

    name: str
    datatype: str
    paths: list[str]
    is_table: bool
    has_tasks: bool = False


def recognise(folder: Folder) -> Claim | None:
    if not folder.is_named and not any(path.rpartition("/")[2] == _DESCRIPTION for path in folder.paths):
        return None
    by_root: dict[str, dict[str, Name]] = defaultdict(dict)
    for path in folder.paths:
        root, name = root_of(path), parse_name(path)
        if root is not None and name and name.entities and not folder.store.archive_of(path):
            if path.startswith(f"{root}sub-{dict(name.entities).get('sub')}/"):
                by_root[root][path] = name
    if not by_root:
        return None
    draft = _Draft(folder)
    top = min(by_root, key=len)
    for root in sorted(by_root, key=len):
        draft.add_dataset(root, by_root[root], "" if root == top else f"{identifier(root.split('/')[-2])}_")
    if not draft.source["tables"]:
        return None
    draft.add_sidecars(list(by_root))
    people = {dict(name.entities)["sub"] for name in by_root[top].values()}
    return Claim(
        evidence=f"{counted(draft.runs, 'run')} of {counted(len(people), 'participant')}",
        source=draft.source | {"card": {"default_config": next(iter(draft.source["tables"]))}},
        paths=list(draft.claimed),
        to_be_read=draft.to_be_read,
    )


class _Draft:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.free = folder, dict.fromkeys(folder.paths)
        self.source: Json = {"tables": {}, "arrays": {}, "files": {}}
        self.claimed: dict[str, None] = {}
        self.to_be_read: set[str] = set()
        self.runs = 0

    def add_dataset(self, root: str, names: dict[str, Name], prefix: str) -> None:
        tables = list(tables_of(self.folder, root, names, prefix))  # first, so that they get the plain names
        groups = _by_table(self._recordings(root, names), names)
        for number, sets in enumerate(groups):
            datatype, has_tasks = sets[0].datatype, sets[0].has_tasks
            # Such as the head shape beside the MEG.
            is_aside = not has_tasks and any(own.has_tasks and own.datatype == datatype for own in chain(*groups))
            name = "runs" if number == 0 and has_tasks else f"{datatype}_{'files' if is_aside else 'runs'}"
            self._add_runs(self.folder.free_name(prefix + name), [*sets, *self._inherited(sets)], root, prefix)
        for name, entry, paths in tables:
            self.source["tables"][name] = entry
            self.claimed |= dict.fromkeys(paths)

    def _recordings(self, root: str, names: dict[str, Name]) -> list[_Set]:
        """A file in a folder of its own, as CTF and Zarr have, is left to the general inference."""
        parts = dict.fromkeys(other for path in names for other in companions_of(self.folder.store, path))
        self.claimed |= parts
        kinds: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
        for path, name in names.items():
            folders = [step for step in path[len(root) :].split("/")[1:-1] if not step.startswith("ses-")]
            is_data = name.extension != ".json" and (name.extension != ".tsv" or name.suffix == "motion")
            if is_data and len(folders) == 1 and folders[0].isalnum() and path not in parts:
                device = "_".join(label for key, label in name.entities if key in DEVICES)
                kinds[folders[0], name.suffix, device, name.extension].append(path)
        sets: list[_Set] = []
        # The files that can be read get the plain name, and a glob without a device comes after those with one.
        for kind in sorted(kinds, key=lambda kind: (not kind[2], not recording_format(kinds[kind][0]), kind)):
            datatype, suffix, device, extension = kind
            has_rivals = any(other[:2] == kind[:2] and other[2] != device for other in kinds)
            wanted = f"{suffix}_{device}" if device and has_rivals else suffix
            if any(own.name == wanted and own.datatype == datatype for own in sets):
                wanted += extension.replace(".", "_")
            is_table = extension.startswith(".tsv") and suffix in (*ACCOMPANYING, "motion")
            has_tasks = any("task" in dict(names[path].entities) for path in kinds[kind])
            sets.append(_Set(wanted, datatype, kinds[kind], is_table, has_tasks))
        return sets

    def _inherited(self, sets: Sequence[_Set]) -> Iterator[_Set]:
        """The events, as one set if no run has two, and the channels of each kind of recording."""
        for suffix in INHERITED:
            seen: set[str] = set()
            own_tables = []
            for owner in sets:
                tables = {table for path in owner.paths if (table := inherited(path, suffix, self.free))}
                if tables - seen:
                    own_tables.append(_Set(f"{owner.name}_{suffix}", owner.datatype, sorted(tables), True))
                    seen |= tables
            if suffix == "events" and seen:
                runs = runs_of({str(at): own.paths for at, own in enumerate(sets)} | {suffix: sorted(seen)})
                if {run.files.get(suffix) for run in runs} >= seen:
                    own_tables = [_Set("run_events", sets[0].datatype, sorted(seen), True)]
            yield from own_tables

    def _add_runs(self, table: str, sets: list[_Set], root: str, prefix: str) -> None:
        for own in sets:
            is_taken = identifier(prefix + own.name) in self.folder.taken
            own.name = self.folder.free_name(f"{prefix}{own.datatype}_{own.name}" if is_taken else prefix + own.name)
        runs = runs_of({own.name: own.paths for own in sets})
        self.runs += 0 if prefix else len(runs)
        columns = {KEY: "The entities that its files' names share."}
        columns |= {column_of(key): _ENTITIES.get(key, f"The label `{key}`.") for r in runs for key, _ in r.entities}
        self.source["tables"][table] = {
            "derive": OneLine({"runs": [own.name for own in sets]}),
            "description": f"One row for each run in {listing(dict.fromkeys(own.datatype for own in sets), 6)}.",
            "key": KEY,
            "columns": {name: OneLine({"description": text}) for name, text in columns.items()},
        }
        for own in sets:
            self.source["tables"][table]["columns"] |= _columns_on(own.name)
            share = sum(own.name in run.files for run in runs) / len(runs)
            patterns = self._globs(own, root)
            entry = {
                "glob": patterns[0] if len(patterns) == 1 else patterns,
                "format": BIDS_TABLE.name if own.is_table else None,
                "description": _description(own),
                "row": f"{table}.{own.name}_path",
                "optional": True if share < (_USUAL_SHARE if sets[0].has_tasks else 1) else None,
            }
            is_readable = own.is_table or recording_format(own.paths[0])
            self.source["arrays" if is_readable else "files"][own.name] = without_empty(entry)
            self.claimed |= dict.fromkeys(own.paths)
            self.to_be_read.update(own.paths)

    def _globs(self, own: _Set, root: str) -> list[str]:
        """Ones that also take a new participant's files, where they take no others."""
        patterns: dict[str, None] = {}
        for path in own.paths:
            *folders, file_name = path[len(root) :].split("/")
            steps = [f"{step[:4]}*" if step.startswith(("sub-", "ses-")) else glob.escape(step) for step in folders]
            words = file_name.split("_")
            device = "".join(f"{glob.escape(word)}*" for word in words if word.partition("-")[0] in DEVICES)
            patterns[glob.escape(root) + "/".join([*steps, f"*{device}_{words[-1]}" if words[1:] else file_name])] = (
                None
            )
        exact = list(patterns)
        others = set(matching(exact, self.folder.all_paths)).difference(own.paths)
        is_harmless = not others or (not own.is_table and others <= self.to_be_read)  # an earlier set takes those
        return exact if is_harmless else globs_for(own.paths, self.folder.all_paths)

    def add_sidecars(self, roots: Sequence[str]) -> None:
        used = {
            sidecar
            for path in self.claimed
            if (name := parse_name(path))
            for sidecar in applicable(path, name.suffix, ".json", self.free)
        }
        used |= {path for root in roots for path in (root + _DESCRIPTION, f"{root}participants.json")}
        others = {p for p in self.free if p.endswith(".json") and root_of(p) in roots and parse_name(p)}
        paths = [path for path in self.free if (path in used or path in others) and path not in self.claimed]
        if paths:
            patterns = [glob.escape(root) + own for root in roots for own in ("*.json", "sub-*/**/*.json")]
            if set(matching(patterns, self.folder.all_paths)) != set(paths):
                patterns = globs_for(paths, self.folder.all_paths)
            entry = {"glob": patterns[0] if len(patterns) == 1 else patterns, "description": "The JSON files of BIDS."}
            self.source["files"][self.folder.free_name("sidecars")] = entry
            self.claimed |= dict.fromkeys(paths)
            self.to_be_read |= others - used


def _description(own: _Set) -> str:
    name = parse_name(own.paths[0])
    assert name
    return f"{_SUFFIXES[name.suffix]} of each run." if name.suffix in _SUFFIXES else f"The `{name.suffix}` files."


def _columns_on(name: str) -> Json:
    """Those that a table turns out to lack are dropped."""
    return {
        f"{name}_path": OneLine({"description": f"Its file in `{name}`."}),
        f"{name}_rate": OneLine({"description": "The sampling frequency.", "unit": "Hz"}),
        f"{name}_repetition_time": OneLine({"description": "The repetition time.", "unit": "s"}),
        f"{name}_sidecar": OneLine({"description": "All that the file's sidecars say, as JSON."}),
    }


def _by_table(sets: Sequence[_Set], names: dict[str, Name]) -> list[list[_Set]]:
    """Data types share a table if they were recorded in one run of a task. The table with most such runs is first."""
    runs: dict[tuple[str, bool], set[object]] = defaultdict(set)
    for own in sets:
        runs[own.datatype, own.has_tasks] |= {run_entities(names[path]) for path in own.paths if own.has_tasks}
    groups: list[tuple[set[tuple[str, bool]], set[object]]] = []
    for kind, own_runs in runs.items():
        joined = [group for group in groups if not group[1].isdisjoint(own_runs)]
        groups = [group for group in groups if group not in joined]
        groups.append(({kind}.union(*(g[0] for g in joined)), own_runs.union(*(g[1] for g in joined))))
    groups.sort(key=lambda group: (-len(group[1]), min(group[0])))
    return [[own for own in sets if (own.datatype, own.has_tasks) in kinds] for kinds, _ in groups]
