"""Many small JSON files, each of which is one record, such as a puzzle or a conversation."""

from collections.abc import Sequence
from statistics import median

from forcebody_meta.core.model import Json
from forcebody_meta.core.reading import WHOLE_FILE
from forcebody_meta.core.text import claim, counted
from forcebody_meta.data.infer.patterns import is_exact, is_split_name, outline, propose
from forcebody_meta.drafting.grouping import clusters, grouped
from forcebody_meta.drafting.probes import Probe, first_rows
from forcebody_meta.formats.registry import as_table
from forcebody_meta.formats.tabular.json_outline import SPLITS
from forcebody_meta.storage.paths import suffix
from forcebody_meta.storage.patterns import PART, pattern_regex

from .base import Claim, Folder

_FEWEST_FILES = 12
_MOST_ITEMS = 40  # in the lists of a usual file. A task's file has more
_SAMPLED = 25
_PLAIN_FOLDERS = {"data", "dataset", "json", "files"}


def recognise(folder: Folder) -> Claim | None:
    documents = (probe for probe in folder.probes(folder.paths) if as_table(probe.path).document)
    objects = [probe for probe in documents if probe.records or probe.orient == SPLITS]
    tables, claimed = {}, list[str]()
    for group in grouped(objects, lambda probe: (probe.path.count("/"), suffix(probe.path))):
        if not _are_small_and_many(group, folder):
            continue
        paths = list(dict.fromkeys(probe.path for probe in group))
        keys = {path: first_rows(folder.store, path, records=WHOLE_FILE)[0] for path in paths}
        for members in clusters(paths, keys.__getitem__, 0.5):
            columns = {name for path in members for name in keys[path]}
            is_enough = len(members) >= _FEWEST_FILES or folder.is_named
            if is_enough and (entry := _entry(sorted(members), columns, folder.all_paths)):
                words = [word for word in entry["path"].split("/")[:-1] if "{" not in word]
                name = next((word for word in reversed(words) if word.lower() not in _PLAIN_FOLDERS), folder.name)
                tables[folder.free_name(name)] = entry
                claimed += members
    evidence = f"{counted(len(claimed), 'small JSON file')}, each one record"
    return Claim(evidence=evidence, source={"tables": tables}, paths=claimed) if tables else None


def _are_small_and_many(group: Sequence[Probe], folder: Folder) -> bool:
    """Files without lists of objects are left to the general inference, which knows sidecars."""
    lists = [probe for probe in group if probe.records != WHOLE_FILE]
    if folder.is_named or len({probe.path for probe in group}) < _FEWEST_FILES or not lists:
        return folder.is_named
    sample = lists[:: max(1, len(lists) // _SAMPLED)]
    return median(first_rows(folder.store, probe.path, **probe.keys)[1] for probe in sample) <= _MOST_ITEMS


def _entry(members: list[str], columns: set[str], all_paths: list[str]) -> Json | None:
    """None if no pattern finds just these files."""
    is_regular = len({outline(path.rpartition("/")[2]) for path in members}) == 1
    proposed = propose(members) if is_regular else None
    if proposed and proposed.parts and columns.isdisjoint(proposed.parts) and is_exact(proposed, members, all_paths):
        pattern = proposed.text
    else:
        pattern = _plain_pattern(members, set(columns))
        if set(filter(pattern_regex(pattern).fullmatch, all_paths)) != set(members):
            return None
    split = next((part[1] for part in PART.finditer(pattern) if part[1].startswith("split")), None)
    return {"path": pattern, "records": WHOLE_FILE} | ({"splits": {"by": split}} if split else {})


def _plain_pattern(members: list[str], taken: set[str]) -> str:
    """With each name left whole, as one that is a digest must be."""
    steps = []
    for values in map(set, zip(*(path.split("/")[:-1] for path in members), strict=True)):
        part = "split" if all(map(is_split_name, values)) else "folder"
        steps.append(values.pop() if len(values) == 1 else f"{{{claim(part, taken)}}}")
    name = "id" if "id" not in taken else claim("file", taken)
    return "/".join([*steps, f"{{{name}}}{suffix(members[0])}"])
