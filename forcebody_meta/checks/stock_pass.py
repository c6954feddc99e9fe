"""One pass of stock mlcroissant, with each value held against ours. It runs in a worker."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..findings import Finding, Unreadable
from ..model import Field, Json, RecordSet
from ..read.stock import StockInput, Unavailable, cause_of, lacks_package, stock_records
from ..tables.table import sliced, tuples_of
from ..text import shown

CELLS_SHOWN = 3
_FLOAT_TOLERANCE = 1e-11  # pandas 2 parses the 17th digit inexactly


@dataclass(frozen=True)
class Pass:
    """Over a record set, or over some of its rows, fields or files."""

    given: StockInput
    record_set: RecordSet
    records: int  # that are expected
    most: int | None = None
    ours: Path | None = None  # an Arrow stream of our reading of those records
    start: int = 0  # of them in the table
    of_files: bool = False


class Difference(NamedTuple):
    row: int
    field: str
    ours: str
    theirs: str


@dataclass
class Passed:
    loaded: int = 0
    compared: int = 0
    differences: list[Difference] = field(default_factory=list)  # the first few of each field
    altered: Counter[str] = field(default_factory=Counter)  # cells, by field
    inexact: int = 0  # floats that differ in their last digits
    findings: list[Finding] = field(default_factory=list)
    failure: str | None = None  # the error that mlcroissant raised
    obstacle: str | None = None  # why it could not be tried


def run_pass(one: Pass) -> Passed:
    passed = Passed()
    try:
        with warnings.catch_warnings(action="ignore"), closing(stock_records(one.given)) as stream:  # type: ignore[type-var]
            records = islice(stream, one.most)
            if one.of_files:
                passed.findings = list(_compare_files(one, records))
                passed.loaded = passed.compared = one.records
            elif one.ours:
                with pa.ipc.open_stream(one.ours) as batches:
                    _compare_rows(one, records, batches, passed)
            else:
                passed.loaded = sum(1 for _ in records)
    except (Unavailable, Unreadable) as error:
        passed.obstacle = str(error)
    except Exception as error:  # whatever it raises is the result of the test
        passed.obstacle, passed.failure = (cause_of(error), None) if lacks_package(error) else (None, cause_of(error))
    return passed


def _compare_rows(one: Pass, records: Iterable[Json], batches: Any, passed: Passed) -> None:
    fields = [own for own in one.record_set.fields if own.header in batches.schema.names]
    headers = [str(own.header) for own in fields]
    rows = (values for batch in sliced(batches, len(headers)) for values in tuples_of(batch, headers))
    for row, (record, values) in enumerate(zip_longest(records, rows), one.start):
        passed.loaded += record is not None
        if record is None or values is None:
            continue
        passed.compared += 1
        if row == one.start and (odd := set(record) ^ {id for own in one.record_set.fields for id in _keys(own)}):
            message = f"mlcroissant's fields differ from the declared ones, in `{min(odd)}`."
            passed.findings.append(Finding("value-mismatch", message, field=one.record_set.name))
        for own, value in zip(fields, values, strict=True):
            if own.parts:
                for leaf, ours, theirs in _leaves(own, value, record):
                    _compare(leaf, ours, theirs, row, passed)
                continue
            theirs = record.get(own.id)
            if type(theirs) is bytes and type(value) is str:
                theirs = theirs.decode(errors="replace")
            if type(theirs) is not type(value) or theirs != value:
                _compare(own, value, theirs, row, passed)


def _compare(own: Field, ours: Any, theirs: Any, row: int, passed: Passed) -> None:
    if _same(ours, theirs):
        return
    if isinstance(ours, float) and isinstance(theirs, float) and math.isclose(ours, theirs, rel_tol=_FLOAT_TOLERANCE):
        passed.inexact += 1
        return
    passed.altered[own.name] += 1
    if passed.altered[own.name] <= CELLS_SHOWN:
        passed.differences.append(Difference(row, own.name, shown(ours), shown(theirs)))


def _keys(own: Field) -> Iterator[str]:
    """In mlcroissant's record, a struct is a key only if it has a plain part, and it is so however deep it lies."""
    if not own.parts or not all(part.parts for part in own.parts):
        yield own.id
    for part in (part for part in own.parts if part.parts):
        yield from _keys(part)


def _leaves(own: Field, value: Any, record: Json) -> Iterator[tuple[Field, Any, Any]]:
    """Each innermost part of a struct, with our value and mlcroissant's."""
    for part in own.parts:
        ours = _under(part.name.removeprefix(f"{own.name}."), value)
        holder = record.get(own.id)
        if part.parts:
            yield from _leaves(part, ours, record)
        elif isinstance(holder, list):
            theirs = [item.get(part.id) for item in holder]
            yield part, [None] if ours is None else ours, theirs  # it gives one empty item for a missing list
        else:
            yield part, ours, (holder or {}).get(part.id)


def _under(key: str, value: Any) -> Any:
    return [_under(key, item) for item in value] if isinstance(value, list) else value and value.get(key)


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list):
        return isinstance(theirs, list) and len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if ours is None or ours != ours:
        return theirs is None or (not isinstance(theirs, list) and theirs != theirs)
    if isinstance(ours, date) and not isinstance(ours, datetime):
        ours = datetime(ours.year, ours.month, ours.day)
    if isinstance(ours, datetime) and isinstance(theirs, datetime) and ours.tzinfo and not theirs.tzinfo:
        theirs = theirs.replace(tzinfo=UTC)  # inside a list, pandas gives the same moment without its zone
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
