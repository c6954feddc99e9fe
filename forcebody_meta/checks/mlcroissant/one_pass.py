"""One pass of mlcroissant, with each value compared with ours. It runs in a worker."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from forcebody_meta.core.findings import Finding, Outage, Unreadable
from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.croissant.mlcroissant_adapter import (
    MlcroissantInput,
    cause_of,
    lacks_package,
    mlcroissant_records,
    refusal_in,
    with_files_on_disk,
)
from forcebody_meta.croissant.mlcroissant_bulk import file_records
from forcebody_meta.croissant.origins import Unavailable
from forcebody_meta.data.tables.table import Table
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.base import Entry

from .bulk import BulkComparison
from .comparison import Compared, Comparison
from .forms import sample_of_paths
from .odometer import Tell


@dataclass(frozen=True)
class Pass:
    """Over a record set, or over some of its rows, fields or files."""

    given: MlcroissantInput
    record_set: RecordSet
    records: int  # that are expected, where that is known
    most: int | None = None
    ours: Callable[[], Table] | None = None  # our own reading of those records
    start: int = 0  # of them in the table
    of_files: bool = False
    is_ordered: bool = True  # whether both readers give the records in one order
    path: str | None = None  # of the first file that it reads
    inside: Sequence[tuple[str, Entry]] = ()  # the members of archives that it should yield, by their names there
    in_bulk: bool = False  # then it yields only a sample of the records


@dataclass
class Passed:
    loaded: int = 0
    compared: Compared | None = None  # None where we have no reading of our own
    findings: list[Finding] = field(default_factory=list)
    failure: str | None = None  # the error that mlcroissant raised
    obstacle: str | None = None  # why it could not be tried


def saved_table(location: Path, rows: int) -> Table:
    """Rows that the parent process has read, and written as an Arrow stream."""
    with pa.ipc.open_stream(location) as stream:  # type: ignore[arg-type]
        table = Table.streamed("", stream.schema, lambda: pa.ipc.open_stream(location))  # type: ignore[arg-type]
    table.known_rows = rows
    return table


def run_pass(one: Pass, tell: Tell) -> Passed:
    try:
        with warnings.catch_warnings(action="ignore"), with_files_on_disk(one.given) as given:
            one = replace(one, given=given)
            table = _our_table(one)
            # Of an archive, it would read every member before it yields the first.
            if (one.in_bulk and (table is not None or one.of_files)) or (one.inside and one.most):
                # Only mlcroissant's own records can show that it fails, or settle what the sample contradicts.
                with suppress(Exception):
                    return _in_bulk(one, table, tell)
            with closing(mlcroissant_records(one.given)) as records:
                return _as_yielded(one, table, _telling(islice(records, one.most), tell))
    except Outage:
        raise
    except (Unavailable, Unreadable) as error:
        return Passed(obstacle=str(error))
    except Exception as error:  # whatever it raises is the result of the test
        if refusal := refusal_in(error):
            return Passed(findings=[refusal.finding], obstacle=refusal.finding.message)
        return Passed(obstacle=cause_of(error)) if lacks_package(error) else Passed(failure=cause_of(error))


def _our_table(one: Pass) -> Table | None:
    try:
        return one.ours() if one.ours else None
    except Unreadable:
        return None  # the rules on tables report why


def _telling(records: Iterable[Json], tell: Tell) -> Iterator[Json]:
    for number, record in enumerate(records):
        tell(number)
        yield record


def _in_bulk(one: Pass, table: Table | None, tell: Tell) -> Passed:
    if table is not None:
        compared = BulkComparison(one.record_set, table, one.is_ordered, tell).of(one.given)
        return Passed(compared.loaded, compared)
    counts = Compared(one.records, one.records, one.records)

    def counted(records: Iterable[tuple[Json, bool]]) -> Iterator[Json]:
        for record, was_yielded in records:
            counts.yielded += was_yielded
            yield record

    choose = sample_of_paths if one.most is None else lambda paths: set(paths[: one.most])
    with closing(file_records(one.given, choose)) as records:
        findings = list(_compare_files(one, _telling(counted(islice(records, one.most)), tell)))
    return Passed(one.records, counts, findings)


def _as_yielded(one: Pass, table: Table | None, records: Iterator[Json]) -> Passed:
    if one.of_files:
        counts = Compared(one.records, one.records, one.records, one.records)
        return Passed(one.records, counts, list(_compare_files(one, records)))
    if table is None:
        return Passed(sum(1 for _ in records))
    compared = Comparison(one.record_set, table, one.most, one.is_ordered).of(records)
    return Passed(compared.loaded, compared)


def _compare_files(one: Pass, records: Iterable[Json]) -> Iterator[Finding]:
    name = one.record_set.name
    unseen: dict[str, list[Entry]] = {path: [entry] for path, entry in one.given.members.items()}
    for path, entry in one.inside:  # shards may repeat a name
        unseen.setdefault(path, []).append(entry)
    for record in records:
        path = record[f"{name}/path"].decode()
        same = next((e for e in unseen.get(path, ()) if _same_content(record[f"{name}/content"], e)), None)
        if unseen.get(path):
            unseen[path].remove(same or unseen[path][0])
        folder, _, file_name = path.rpartition("/")
        label, id = record.get(f"{name}/label"), record[f"{name}/id"].decode()
        if same is None:
            yield Finding("value-mismatch", "mlcroissant yields it twice, or with other content.", path, field=name)
        elif not file_name.startswith(id) or (label is not None and label.decode() != folder.rpartition("/")[2]):
            yield Finding(
                "value-mismatch", f"mlcroissant gives it the id {id!r} or the label {label!r}.", path, field=name
            )
    for path in (path for path, left in unseen.items() if left and one.most is None):
        yield Finding("value-mismatch", "mlcroissant yields no record for it.", path, field=name)


def _same_content(content: Any, entry: Entry) -> bool:
    if isinstance(content, bytes):
        with open_entry(entry) as file:
            return content == file.read()
    if not hasattr(content, "mode"):  # decoded audio, which is resampled
        return content is not None
    from PIL import Image

    with open_entry(entry) as file, Image.open(file) as image:
        return image.convert("RGB").tobytes() == content.convert("RGB").tobytes()
