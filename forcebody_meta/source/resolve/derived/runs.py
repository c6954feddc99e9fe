"""`derive.runs`: a row for each run of a BIDS dataset, with its files and what their sidecars say."""

import functools
import json
from collections.abc import Callable, Sequence

import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import suggest
from forcebody_meta.data.bids_runs import INDICES, INHERITED, Run, column_of, runs_of
from forcebody_meta.formats.recording import Damaged
from forcebody_meta.formats.signals.bids_names import applicable, merged, parse_name, positive_number
from forcebody_meta.source.specs import DeriveSpec

from .rows import Files, Rows

KEY = "run_id"
TIMINGS = {"rate": "SamplingFrequency", "repetition_time": "RepetitionTime"}  # by the end of a column's name


def rows_of_runs(recipe: DeriveSpec, files: Files) -> Rows | None:
    unknown = [name for name in recipe.runs if name not in files.sets]
    for name in unknown:
        files.log.report("invalid-value", f"There is no set `{name}` with files.", name, suggest(name, files.sets))
    if unknown:
        return None
    runs = runs_of({name: files.sets[name] for name in recipe.runs})
    rows = Rows([{} for _ in runs], [], [])
    rows.add(KEY, ["_".join(map("-".join, run.entities)) for run in runs], pa.string())
    _add_entities(rows, runs)
    sidecar = functools.cache(functools.partial(_sidecar, files))
    for name in recipe.runs:
        paths = [run.files.get(name) for run in runs]
        rows.add(f"{name}_path", paths, pa.string())
        rows.path_columns.append(f"{name}_path")
        _add_metadata(rows, name, [_metadata(path, files, sidecar) if path else {} for path in paths])
    return rows


def _add_entities(rows: Rows, runs: Sequence[Run]) -> None:
    for entity in dict.fromkeys(key for run in runs for key, _ in run.entities):
        labels = [dict(run.entities).get(entity) for run in runs]
        if entity in ("sub", "ses"):  # as participants.tsv and sessions.tsv spell them
            labels = [label and f"{entity}-{label}" for label in labels]
        is_index = entity in INDICES and all(own is None or (own.isdecimal() and len(own) < 10) for own in labels)
        rows.add(column_of(entity), labels, pa.int64() if is_index else pa.string())


def _add_metadata(rows: Rows, name: str, metadata: Sequence[Json]) -> None:
    for ending, key in TIMINGS.items():
        if any(values := [positive_number(own.get(key)) for own in metadata]):
            rows.add(f"{name}_{ending}", values, pa.float64())
    if any(metadata):
        texts = [json.dumps(own, ensure_ascii=False) if own else None for own in metadata]
        rows.add(f"{name}_sidecar", texts, pa.string())


def _metadata(path: str, files: Files, sidecar: Callable[[str], Json]) -> Json:
    """The sidecar of events or channels describes their columns, and not the run."""
    name = parse_name(path)
    paths = applicable(path, name.suffix, ".json", files.facts) if name and name.suffix not in INHERITED else []
    return {key: value for own in paths for key, value in sidecar(own).items()}


def _sidecar(files: Files, path: str) -> Json:
    if not files.store.size_of(path):
        files.log.add(Finding("empty-file", "It is empty.", path))
        return {}
    try:
        return merged([(path, files.store.read_metadata(path))])
    except Damaged as error:
        reason = str(error).removeprefix(f"its sidecar {path} ")
        files.log.add(Finding("damaged-file", f"It cannot be read: it {reason}.", path))
        return {}
