"""The tables of a BIDS dataset: participants.tsv, and one for each kind that participants have, such as events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim, without_empty
from forcebody_meta.data.bids_runs import INDICES, column_of
from forcebody_meta.data.recordings.bids_tables import MISSING, STANDARD_COLUMNS
from forcebody_meta.drafting.sidecars import column_facts
from forcebody_meta.formats.signals.bids_names import Name
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.patterns import pattern_regex

from .base import Folder

_OF_RECORDINGS = ("motion", "channels")  # these load with their runs
_MOST_PARTS = 12
_ROWS = {
    "participants": "participant",
    "sessions": "session",
    "scans": "file of a participant",
    "events": "event",
    "electrodes": "electrode",
    "optodes": "optode",
}
_COLUMNS = {
    "participant_id": "The participant.",
    "session_id": "The session.",
    "task": "The task.",
    "run": "The run's number.",
    "filename": "The file's path, from the table's folder.",
    "age": "The participant's age.",
    "sex": "The participant's sex.",
    "handedness": "The participant's handedness.",
    "acq_time": "When it was acquired.",
}


def tables_of(folder: Folder, root: str, names: dict[str, Name], prefix: str) -> Iterator[tuple[str, Json, list[str]]]:
    """Each with its name, its entry and its files. Files that make no one table are left to others."""
    participants = f"{root}participants.tsv"
    if participants in folder.paths and folder.probes([participants]):
        entry = _entry(folder, participants, "participants", [participants])
        yield folder.free_name(f"{prefix}participants"), entry, [participants]
    kinds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, name in names.items():
        if name.extension == ".tsv" and name.suffix not in _OF_RECORDINGS:
            folders = [step for step in path[len(root) :].split("/")[1:-1] if not step.startswith("ses-")]
            kinds[name.suffix, "/".join(folders)].append(path)
    for (suffix, datatype), paths in kinds.items():
        probes = folder.probes(paths)
        columns = {column for probe in probes for column in probe.names}
        pattern = _pattern(root, datatype, [names[path] for path in paths], paths, columns)
        is_exact = pattern and list(filter(pattern_regex(pattern).fullmatch, folder.all_paths)) == paths
        if pattern and is_exact and len(probes) == len(paths):
            has_rivals = any(other[0] == suffix and other[1] != datatype for other in kinds)
            wanted = f"{datatype}_{suffix}" if has_rivals and datatype else suffix
            yield folder.free_name(prefix + wanted), _entry(folder, pattern, suffix, paths), paths


def _entry(folder: Folder, path: str, suffix: str, members: Sequence[str]) -> Json:
    """A sidecar's words for a column go before the standard's."""
    standard = {name: {"description": text} for name, text in _COLUMNS.items()}
    standard |= {
        n: {"description": text, "unit": unit} for n, (text, unit, _) in STANDARD_COLUMNS.get(suffix, {}).items()
    }
    said = {name: facts for name, (facts, _) in column_facts(folder.store, folder.all_paths, members).items()}
    columns = {
        name: {k: v for k, v in own.items() if v and k not in said.get(name, ())} for name, own in standard.items()
    }
    return without_empty(
        {
            "path": path,
            "missing": [MISSING],
            "description": f"One row for each {_ROWS[suffix]}." if suffix in _ROWS else "",
            "columns": {name: OneLine(own) for name, own in columns.items() if own},
        }
    )


def _pattern(root: str, datatype: str, names: Sequence[Name], paths: Sequence[str], columns: set[str]) -> str | None:
    """With a part for each entity, which is optional unless every file has it."""
    order = list(
        dict.fromkeys(key for name in sorted(names, key=lambda n: -len(n.entities)) for key, _ in name.entities)
    )
    if len(order) > _MOST_PARTS or order[0] != "sub" or set("{}[]") & set(root + datatype):
        return None
    taken, words, session = set(columns), [], ""
    for key in order:
        labels = [dict(name.entities).get(key) for name in names]
        part = claim(column_of(key) if column_of(key) not in columns else f"{column_of(key)}_in_path", taken)
        if key in ("sub", "ses"):
            word = f"{{{part}}}"
        else:
            is_index = key in INDICES and all(label is None or label.isdecimal() for label in labels)
            word = f"{key}-{{{part}{':d' if is_index else ''}}}"
        words.append(word if key == "sub" else f"_{word}" if all(labels) else f"[_{word}]?")
        if key == "ses":
            in_folders = ["/ses-" in path[len(root) :] for path in paths]
            session = f"{word}/" if all(in_folders) else f"[{word}/]?" if any(in_folders) else ""
    folders = f"{root}{words[0]}/{session}{datatype}/" if datatype else f"{root}{words[0]}/{session}"
    return f"{folders}{''.join(words)}_{names[0].suffix}.tsv"
