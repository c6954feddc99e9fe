"""Loads every record set through stock mlcroissant and compares each value with our own reading."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from ..findings import Finding, Unreadable
from ..model import Json, RecordSet
from ..read.stock import StockInput, Unavailable, cause_of, lacks_package, stock_input, stock_records, validate
from ..tables.reader import options_for, read_table
from ..tables.table import inline_table
from ..text import counted, shown
from . import metadata
from .evidence import Evidence, Results, Skipped, Unverified

CODES = ("load-failed", "value-mismatch")
_QUICK_RECORDS = 5
_FILES_PER_PASS = 1500
_CELLS_SHOWN = 3
_FLOAT_TOLERANCE = 1e-11  # pandas 2 parses the 17th digit inexactly


@dataclass(frozen=True)
class Pass:
    """One pass of mlcroissant over a record set, or over some of its files."""

    given: StockInput
    record_set: RecordSet
    tables: dict[str, str]  # the author's table files on disk, by path
    of_files: bool
    most: int | None
    cost: float  # in seconds, roughly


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
        return [Pass(replace(given, members=part), record_set, {}, True, most, len(part) / 500) for part in parts]
    tables = {path: str(store.local(path)) for path in record_set.paths}
    size = sum(Path(location).stat().st_size for location in (*given.files.values(), *given.members.values()))
    rows = sum(
        len(r.fields) * (r.rows or 0) for r in published.declared.record_sets if set(r.needs) <= set(record_set.needs)
    )
    return [Pass(given, record_set, tables, False, most, max(size / 1e6, rows / 1e5))]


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
        if lacks_package(error) or "Hash of downloaded file" in cause_of(error):
            why = cause_of(error) if lacks_package(error) else "a file that it reads does not match its digest"
            return [Unverified(code, f"`{name}`: {why}") for code in CODES] + _hash_refusal(one, error)
        file = next(iter(one.tables), None)
        return [Finding("load-failed", f"mlcroissant fails on `{name}` with {cause_of(error)}", file, field=name)]


def _hash_refusal(one: Pass, error: Exception) -> list[Finding | Unverified]:
    """With --quick we hash nothing ourselves, so this is the only word of it."""
    found = re.search(r"Hash of downloaded file (.+?) is not", cause_of(error))
    if one.most is None or not found:
        return []
    return [Finding("digest-mismatch", "mlcroissant refuses it: it does not match its digest.", Path(found[1]).name)]


def _compare_table(one: Pass, records: Iterable[Json]) -> Iterator[Finding | Unverified]:
    record_set = one.record_set
    if not record_set.is_table:
        if not sum(1 for _ in records):
            yield Finding("load-failed", f"mlcroissant yields no record of `{record_set.name}`.", field=record_set.name)
        yield Unverified("value-mismatch", f"`{record_set.name}` loads, but we have no reading of our own to compare")
        return
    if record_set.inline is not None:
        table = inline_table(record_set.name, record_set.inline)
    else:
        table = read_table(lambda path: open(one.tables[path], "rb"), record_set.paths, options_for(record_set))  # noqa: SIM115
    fields = [field for field in record_set.fields if field.header in table.names]
    ids, expected_ids = [field.id for field in fields], {field.id for field in record_set.fields}
    ours = islice(table.tuples([str(field.header) for field in fields]), one.most)
    wrong: Counter[str] = Counter()
    loaded = inexact = 0
    for row, (record, values) in enumerate(zip_longest(records, ours)):
        loaded += record is not None
        if record is None or values is None:
            continue
        if not row and set(record) != expected_ids:
            message = f"mlcroissant's fields differ from the declared ones, in `{min(set(record) ^ expected_ids)}`."
            yield Finding("value-mismatch", message, table.label, field=record_set.name)
        for id, field, value in zip(ids, fields, values, strict=True):
            theirs = record.get(id)
            if type(theirs) is bytes and type(value) is str:
                theirs = theirs.decode(errors="replace")
            if (type(theirs) is type(value) and theirs == value) or _same(value, theirs):
                continue
            if (
                isinstance(value, float)
                and isinstance(theirs, float)
                and math.isclose(value, theirs, rel_tol=_FLOAT_TOLERANCE)
            ):
                inexact += 1
                continue
            wrong[field.name] += 1
            if wrong[field.name] <= _CELLS_SHOWN:
                message = f"`{field.name}` is {shown(value)}, and mlcroissant gives {shown(theirs)}."
                yield Finding("value-mismatch", message, *table.place(row), field.name)
    for name, count in wrong.items():
        if count > _CELLS_SHOWN:
            yield Finding(
                "value-mismatch", f"In all, mlcroissant alters {count:,} cells of `{name}`.", table.label, field=name
            )
    if loaded != min(table.rows, one.most or table.rows):
        message = f"It has {counted(table.rows, 'row')}, and mlcroissant yields {counted(loaded, 'record')}."
        yield Finding("value-mismatch", message, table.label, field=record_set.name)
    if inexact:
        import pandas

        yield Finding(
            "inexact-floats", f"pandas {pandas.__version__} changes the last digits of {inexact:,} floats.", table.label
        )
    if len(fields) < len(record_set.fields):
        yield Unverified("value-mismatch", f"`{record_set.name}` has fields that are joined or transformed")


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list):
        return isinstance(theirs, list) and len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if ours is None or ours != ours:
        return theirs is None or theirs != theirs
    if isinstance(ours, date) and not isinstance(ours, datetime):
        ours = datetime(ours.year, ours.month, ours.day)
    if isinstance(theirs, bytes) and isinstance(ours, str):
        ours = ours.encode()
    return isinstance(ours, bool) == isinstance(theirs, bool) and bool(ours == theirs)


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
