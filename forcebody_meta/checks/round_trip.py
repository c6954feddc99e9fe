"""Loads every record set through stock mlcroissant and compares each value with our own reading."""

import re
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ..findings import Finding, Unreadable
from ..model import Json, RecordSet
from ..read.origins import Unavailable
from ..read.stock import StockInput, cause_of, lacks_package, refusal_in, stock_input, stock_records, validate
from ..tables.reader import options_for, read_table
from ..tables.table import Table, inline_table
from . import metadata
from .comparison import Comparison
from .evidence import Evidence, Results, Skipped, Unverified

CODES = ("load-failed", "value-mismatch")
_QUICK_RECORDS = 5
_FILES_PER_PASS = 1500


@dataclass(frozen=True)
class Pass:
    """One pass of mlcroissant over a record set, or over some of its files."""

    given: StockInput
    record_set: RecordSet
    ours: Callable[[], Table] | None  # our own reading
    paths: tuple[str, ...]  # of the files that it reads
    of_files: bool
    most: int | None
    cost: float  # in seconds, roughly
    is_ordered: bool = True  # whether both readers give the records in one order


def plan(evidence: Evidence) -> dict[str, list[Pass] | str]:
    """The passes of each record set, or why it has none."""
    published, planned = evidence.published, {}
    if not published.croissant or not evidence.has_data or any(metadata.context(evidence.document)):
        return {}
    for record_set in published.declared.record_sets:
        try:
            planned[record_set.name] = _passes(evidence, record_set) if record_set.fields else "it has no fields"
        except (Unavailable, Unreadable) as error:
            planned[record_set.name] = str(error)
    return planned


def _passes(evidence: Evidence, record_set: RecordSet) -> list[Pass] | str:
    published, store = evidence.published, evidence.store
    given = stock_input(published, record_set, evidence.at_hand)
    most = _QUICK_RECORDS if evidence.options.quick else None
    own_sets = {s.name for s in published.declared.file_sets if s.count is not None}
    if record_set.name in own_sets and not record_set.is_table:
        members = list(given.members.items())[:most]
        parts = [dict(members[at : at + _FILES_PER_PASS]) for at in range(0, len(members), _FILES_PER_PASS)]
        return [Pass(replace(given, members=part), record_set, None, (), True, most, len(part) / 500) for part in parts]
    size = sum(Path(location).stat().st_size for location in (*given.files.values(), *given.members.values()))
    rows = sum(
        len(r.fields) * (r.rows or 0) for r in published.declared.record_sets if set(r.needs) <= set(record_set.needs)
    )
    cost = max(size / 1e6, rows / 1e5, len(given.members) / 500)
    if record_set.is_extracted:
        return [_pass_beside_extraction(evidence, Pass(given, record_set, None, (), False, most, cost))]
    ours: Callable[[], Table] | None = None
    if record_set.inline is not None:
        ours = partial(inline_table, record_set.name, record_set.inline)
    elif record_set.paths:
        locations = {path: str(store.local(path)) for path in record_set.paths}
        ours = partial(read_table, partial(_open_at, locations), record_set.paths, options_for(record_set))
    is_ordered = len(record_set.paths) < 2 or published.is_ours
    return [Pass(given, record_set, ours, record_set.paths, False, most, cost, is_ordered)]


def _open_at(locations: dict[str, str], path: str) -> BinaryIO:
    return open(locations[path], "rb")


def _pass_beside_extraction(evidence: Evidence, one: Pass) -> Pass:
    """Both readers get the same files. A quick pass has one file of a set, as mlcroissant reads them all at once."""
    extraction, members = evidence.published.extraction(one.record_set), one.given.members
    origins = dict(extraction.origins)
    for file_set in (s for s in evidence.published.declared.file_sets if s.id in origins and not s.in_archive):
        origin = origins[file_set.id]
        kept = [n for n, fullpath in enumerate(origin.fullpaths) if fullpath in members][: one.most and 1]
        origins[file_set.id] = replace(
            origin, paths=tuple(origin.paths[n] for n in kept), fullpaths=tuple(origin.fullpaths[n] for n in kept)
        )
        left_out = set(origin.fullpaths) - set(origins[file_set.id].fullpaths)
        members = {name: location for name, location in members.items() if name not in left_out}
    return replace(
        one,
        given=replace(one.given, members=members),
        ours=replace(extraction, origins=origins).table,
        paths=tuple(path for origin in origins.values() for path in origin.paths),
        cost=one.cost * (len(members) + 1) / (len(one.given.members) + 1),
        is_ordered=all(len(origin.paths) == 1 for origin in origins.values()),
    )


def start(evidence: Evidence, planned: dict[str, list[Pass] | str]) -> None:
    """Sets the passes going, the longest first, so that the other rules run beside them."""
    passes = [one for found in planned.values() if isinstance(found, list) for one in found]
    evidence.passes = {name: [] if isinstance(found, list) else [found] for name, found in planned.items()}
    for one in sorted(passes, key=lambda one: -one.cost):
        evidence.passes[one.record_set.name].append(evidence.pool.submit(run_pass, one) if evidence.pool else one)


def validation(evidence: Evidence) -> Results:
    if any(metadata.context(evidence.document)):
        raise Skipped("the context is at fault")
    errors, cautions = validate(evidence.document)
    if errors:
        evidence.passes = dict.fromkeys(evidence.passes, ["mlcroissant refuses the file"])
    yield from (Finding("mlcroissant-invalid", f"mlcroissant: {_tidy(error)}", evidence.file) for error in errors)
    for caution in cautions:
        if "is recommended" not in caution:  # missing-property covers those that the spec requires
            yield Finding("mlcroissant-invalid", f"mlcroissant: {_tidy(caution)}", evidence.file, severity="warning")


def _tidy(message: str) -> str:
    return re.sub(
        r"^\[Metadata\([^)]*\)(?: > )?(.*?)\] ", lambda m: f"{m[1]}: " if m[1] else "", " ".join(message.split())
    )


def round_trip(evidence: Evidence) -> Results:
    if not evidence.document.get("recordSet") and not evidence.published.declared.record_sets:
        raise Skipped("there is no record set")
    evidence.need_data()
    if not evidence.passes:
        raise Skipped("the context is at fault")
    for done, (name, passes) in enumerate(evidence.passes.items()):
        evidence.progress("Loading through mlcroissant", done, len(evidence.passes))
        for one in passes:
            if isinstance(one, str):
                yield from (Unverified(code, f"`{name}`: {one}") for code in CODES)
            else:
                yield from one.result() if isinstance(one, Future) else run_pass(one)
    evidence.progress("Loading through mlcroissant", len(evidence.passes), len(evidence.passes))
    if evidence.options.quick:
        yield Unverified("value-mismatch", f"only the first {_QUICK_RECORDS} records of each set (--quick)")
    elif evidence.at_hand is not None and len(evidence.at_hand) < len(evidence.store.files):
        if any(s.has_records for s in evidence.published.declared.file_sets):
            yield Unverified("value-mismatch", "only the files that were downloaded")


def run_pass(one: Pass) -> list[Finding | Unverified]:
    name = one.record_set.name
    try:
        with warnings.catch_warnings(action="ignore"), closing(stock_records(one.given)) as stream:  # type: ignore[type-var]
            records = islice(stream, one.most)
            return list(_compare_files(one, records) if one.of_files else _compare_table(one, records))
    except (Unavailable, Unreadable) as error:
        return [Unverified(code, f"`{name}`: {error}") for code in CODES]
    except Exception as error:  # whatever it raises is the result of the test
        if refusal := refusal_in(error):
            stopped = replace(refusal.finding, file=refusal.finding.file or next(iter(one.paths), None), field=name)
            return [stopped, *(Unverified(code, f"`{name}`: {stopped.message}") for code in CODES)]
        if lacks_package(error) or "Hash of downloaded file" in cause_of(error):
            why = cause_of(error) if lacks_package(error) else "a file that it reads does not match its digest"
            return [Unverified(code, f"`{name}`: {why}") for code in CODES] + _hash_refusal(one, error)
        message = f"mlcroissant fails on `{name}` with {cause_of(error)}"
        failed = Finding("load-failed", message, next(iter(one.paths), None), field=name)
        return [failed, Unverified("value-mismatch", f"mlcroissant cannot load `{name}`")]


def _hash_refusal(one: Pass, error: Exception) -> list[Finding | Unverified]:
    """With --quick we hash nothing ourselves, so this is the only word of it."""
    found = re.search(r"Hash of downloaded file (.+?) is not", cause_of(error))
    if one.most is None or not found:
        return []
    return [Finding("digest-mismatch", "mlcroissant refuses it: it does not match its digest.", Path(found[1]).name)]


def _compare_table(one: Pass, records: Iterator[Json]) -> Iterator[Finding | Unverified]:
    name = one.record_set.name
    try:
        table = one.ours() if one.ours else None
    except Unreadable:
        table = None  # the rules on tables report why
    first = list(islice(records, 1))
    if not first and (table is None or table.rows):
        yield Finding("load-failed", f"mlcroissant yields no record of `{name}`.", field=name)
        yield Unverified("value-mismatch", f"mlcroissant cannot load `{name}`")
    elif table is None:
        deque(records, 0)
        yield Unverified("value-mismatch", f"`{name}` loads, but we have no reading of our own to compare")
    else:
        comparison = Comparison(one.record_set, table, one.most, one.is_ordered)
        yield from comparison.findings(chain(first, records))
        if len(comparison.fields) < len(one.record_set.fields):
            yield Unverified("value-mismatch", f"`{name}` has fields that are joined or transformed")


def _compare_files(one: Pass, records: Iterable[Json]) -> Iterator[Finding]:
    name, unseen = one.record_set.name, dict(one.given.members)
    for record in records:
        path = record[f"{name}/path"].decode()
        location = unseen.pop(path, None)
        folder, _, file_name = path.rpartition("/")
        label, id = record.get(f"{name}/label"), record[f"{name}/id"].decode()
        if location is None or not _same_content(record[f"{name}/content"], Path(location)):
            yield Finding("value-mismatch", "mlcroissant yields it twice, or with other content.", path, field=name)
        elif not file_name.startswith(id) or (label is not None and label.decode() != folder.rpartition("/")[2]):
            yield Finding(
                "value-mismatch", f"mlcroissant gives it the id {id!r} or the label {label!r}.", path, field=name
            )
    yield from (Finding("value-mismatch", "mlcroissant yields no record for it.", path, field=name) for path in unseen)


def _same_content(content: Any, location: Path) -> bool:
    if isinstance(content, bytes):
        return content == location.read_bytes()
    if not hasattr(content, "mode"):  # decoded audio, which is resampled
        return content is not None
    from PIL import Image

    with Image.open(location) as image:
        return image.convert("RGB").tobytes() == content.convert("RGB").tobytes()
