"""Groups the files of a BIDS dataset into runs, by the entities in their names."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from forcebody_meta.formats.signals.bids_names import Name, applicable, parse_name

Entities = tuple[tuple[str, str], ...]

INHERITED = ("events", "channels")  # suffixes of the tables that apply to recordings, as sidecars do
ACCOMPANYING = ("physio", "physioevents", "stim")  # one of these may serve several images, such as a run's echoes
DEVICES = ("recording", "tracksys")  # entities that tell apart the files of one run
_COLUMNS = {
    "sub": "participant_id",
    "ses": "session_id",
    "acq": "acquisition",
    "ce": "contrast_agent",
    "trc": "tracer",
    "rec": "reconstruction",
    "dir": "direction",
    "mod": "modality",
    "inv": "inversion",
    "proc": "processing",
    "hemi": "hemisphere",
    "res": "resolution",
    "den": "density",
    "desc": "variant",
    "split": "file_split",  # it is no split of the dataset
    "tracksys": "tracking_system",
}
INDICES = ("run", "echo", "flip", "inv", "split", "chunk")


@dataclass
class Run:
    entities: Entities
    files: dict[str, str] = field(default_factory=dict)  # by set


def column_of(entity: str) -> str:
    return _COLUMNS.get(entity, entity)


def run_entities(name: Name) -> Entities:
    return tuple(pair for pair in name.entities if pair[0] not in DEVICES)


def runs_of(sets: Mapping[str, Sequence[str]]) -> list[Run]:
    """A file whose name is not of BIDS, or that a run has a rival for, is in no run."""
    names = {path: name for paths in sets.values() for path in paths if (name := parse_name(path))}
    runs: dict[Entities, Run] = {}
    by_subject: dict[Entities, list[Run]] = defaultdict(list)
    recordings = [(own, path) for own, paths in sets.items() for path in paths if path in names]
    recordings = [(own, path) for own, path in recordings if names[path].suffix not in INHERITED]
    # The most particular first, so that a file with fewer entities finds the runs that it serves.
    for own, path in sorted(recordings, key=lambda pair: _order(names[pair[1]])):
        entities, served = run_entities(names[path]), []
        if entities not in runs and names[path].suffix in ACCOMPANYING:
            wider = (run for run in by_subject[entities[:1]] if set(entities) < set(run.entities))
            served = [run for run in wider if own not in run.files]
        if not served and entities not in runs:
            runs[entities] = Run(entities)
            by_subject[entities[:1]].append(runs[entities])
        for run in served or [runs[entities]]:
            run.files.setdefault(own, path)
    own_files = {entities: list(run.files.values()) for entities, run in runs.items()}
    for own, paths in sets.items():
        members = set(paths)
        for suffix in {names[path].suffix for path in paths if path in names}.intersection(INHERITED):
            for entities, run in runs.items():
                if tables := [table for path in own_files[entities] if (table := inherited(path, suffix, members))]:
                    run.files[own] = max(tables, key=lambda table: (table.count("/"), len(names[table].entities)))
    return sorted(runs.values(), key=lambda run: [(k, v.zfill(9) if v.isdecimal() else v) for k, v in run.entities])


def _order(name: Name) -> tuple[bool, int]:
    return name.suffix in ACCOMPANYING, -len(name.entities)


def inherited(path: str, suffix: str, paths: Container[str]) -> str | None:
    """Tables are not merged: the nearest is the one that counts."""
    return next(reversed(applicable(path, suffix, ".tsv", paths)), None)
