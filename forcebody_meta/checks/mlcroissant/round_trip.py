"""Loads every record set through mlcroissant and compares each value with our own reading."""

import math
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.metadata.context import context
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Skipped, Unverified
from forcebody_meta.core.codes import Code, declare
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import FileSet, RecordSet
from forcebody_meta.core.text import counted, human_size
from forcebody_meta.core.workers import batched
from forcebody_meta.croissant.mlcroissant_adapter import MlcroissantInput, mlcroissant_input, validate
from forcebody_meta.croissant.origins import Unavailable
from forcebody_meta.data.tables.mlcroissant_forms import mlcroissant_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.storage.base import Entry

from . import pieces
from .comparison import Compared
from .messages import as_finding, explained
from .mismatches import mismatches
from .odometer import Odometer, Sparingly
from .one_pass import Pass, Passed, run_pass, saved_table

CODES = ("load-failed", "value-mismatch")
_TASK = "Comparing records with mlcroissant's"
_POLL_SECONDS = 0.5
_FILES_PER_PASS = 1500
_BYTES_COPIED_A_PASS = 256 * MIB
_MOST_TO_UNPACK = 256 * MIB
# Up to so many cells and bytes, with the tables that it joins, mlcroissant gets a record set just as it is published.
_WHOLE = 3_000_000, 32 * MIB
_WHOLE_FOR_FIRST_RECORDS = 200_000, 2 * MIB


def seconds(evidence: Evidence) -> float:
    """Roughly how long the passes take on one core."""
    declared, most = evidence.published.declared, evidence.options.most_records
    if most is not None and most < 1000:
        return len(declared.record_sets) / 20
    cells = sum(len(record_set.fields) * (record_set.rows or 0) for record_set in declared.record_sets)
    size = sum(entry.size for entry in evidence.store.files.values()) if not evidence.published.build_info else 0
    files = sum(s.count or 0 for s in declared.file_sets if s.has_records)
    if evidence.options.in_bulk:
        return len(declared.record_sets) / 20 + cells / 3e6 + size / 2e7 + files / 2000
    return cells / 1e5 + size / 1e6 + files / 500


def _share_of_a_pass(member: tuple[str, Entry]) -> int:
    """A pass ends at so many files or, as objects are copied for it, at so many of their bytes."""
    _, entry = member
    return max(math.ceil(_BYTES_COPIED_A_PASS / _FILES_PER_PASS), entry.size if entry.address else 0)


class RoundTrip:
    """Sets the passes going, the largest set first, so that the other rules run beside them."""

    def __init__(self, evidence: Evidence, pool: Executor | None, scratch: Path) -> None:
        self.evidence, self.most = evidence, evidence.options.most_records
        self._scratch = (scratch / str(number) for number in count())
        self.passes: dict[str, list[tuple[Pass, Future[Passed] | None, Odometer]]] = {}
        self.obstacles: dict[str, str] = {}
        self.compared_in_full: set[str] = set()
        self.compared_in_part: set[str] = set()
        self.records_yielded = 0
        self._pool = pool
        self._validation: Future[tuple[list[str], list[str]]] | None = None
        published = evidence.published
        if not published.croissant or not evidence.has_data or any(context(evidence.document)):
            return
        self._validation = pool.submit(validate, evidence.document) if pool else None
        record_sets = sorted(published.declared.record_sets, key=lambda r: -len(r.fields) * (r.rows or 0))
        for number, record_set in enumerate(record_sets, 1):
            try:
                self.passes[record_set.name] = [self._started(one) for one in self._planned(record_set)]
            except (Unavailable, Unreadable) as error:
                self.obstacles[record_set.name] = str(error)
            evidence.progress("Reading record sets", number, len(record_sets))

    def _started(self, one: Pass) -> tuple[Pass, Future[Passed] | None, Odometer]:
        one, odometer = replace(one, in_bulk=self.evidence.options.in_bulk), Odometer(next(self._scratch))
        return one, None if one.of_files else self._submitted(one, odometer), odometer

    def _submitted(self, one: Pass, odometer: Odometer) -> Future[Passed] | None:
        # Our reading of a table is on this machine, so only passes over sets of files go to a cluster.
        entries = [*one.given.files.values(), *one.given.members.values()]
        pool = (one.of_files and self.evidence.store.cluster_for(entries)) or self._pool
        return pool.submit(run_pass, one, Sparingly(odometer)) if pool else None

    def start_on_files(self) -> None:
        """Apart from the tables, so that the pass over the files' values can go first."""
        for passes in self.passes.values():
            passes[:] = [(one, future or self._submitted(one, meter), meter) for one, future, meter in passes]

    @cached_property
    def verdict(self) -> tuple[list[str], list[str]]:
        """The errors and warnings of mlcroissant's validation."""
        return self._validation.result() if self._validation else validate(self.evidence.document)

    def _planned(self, record_set: RecordSet) -> Iterator[Pass]:
        published = self.evidence.published
        if not record_set.fields:
            raise Unavailable("it has no fields")
        given = mlcroissant_input(published, record_set, self.evidence.local_paths)
        own_sets = {s.name for s in published.declared.file_sets if s.count is not None}
        packed = next((s for s in published.declared.file_sets if s.archives and s.name == record_set.name), None)
        if packed:
            yield self._of_archives(given, record_set, packed)
        elif record_set.name in own_sets and not record_set.is_table:
            members = list(given.members.items())[: self.most]
            for part in map(dict, batched(members, _share_of_a_pass, _BYTES_COPIED_A_PASS)):
                yield Pass(replace(given, members=part), record_set, len(part), of_files=True)
        elif record_set.is_extracted:
            yield self._beside_extraction(given, record_set)
        elif table := self._table(record_set.name):
            yield from self._of_table(given, record_set, table)
        else:
            yield Pass(given, record_set, 0, self.most, path=next(iter(record_set.paths), None))

    def _of_archives(self, given: MlcroissantInput, record_set: RecordSet, file_set: FileSet) -> Pass:
        store = self.evidence.store
        if (size := sum(map(store.size_of, file_set.archives))) > _MOST_TO_UNPACK:
            raise Unavailable(f"mlcroissant would unpack {human_size(size)} of archives into its cache")
        paths = self.evidence.published.members(file_set)
        inside = [(path[len(str(store.archive_of(path))) + 1 :], store.entry(path)) for path in paths]
        return Pass(
            given, record_set, min(len(paths), self.most or len(paths)), self.most, of_files=True, inside=inside
        )

    def _table(self, name: str) -> Table | None:
        """In the form that mlcroissant is given."""
        record_set = self.evidence.published.release.tables.get(name)
        table = self.evidence.published.table(record_set) if record_set else None
        return mlcroissant_table(table) if record_set and table and record_set.twin else table

    def _beside_extraction(self, given: MlcroissantInput, record_set: RecordSet) -> Pass:
        """Both readers get the same files. A quick pass has one file of a set, as mlcroissant reads all at once."""
        published, members = self.evidence.published, given.members
        extraction = published.opener.extraction(record_set)
        most_files = 1 if self.evidence.options.quick else self.most
        origins = dict(extraction.origins)
        for file_set in (s for s in published.declared.file_sets if s.id in origins and not s.in_archive):
            origin = origins[file_set.id]
            kept = [n for n, fullpath in enumerate(origin.fullpaths) if fullpath in members][:most_files]
            origins[file_set.id] = replace(
                origin, paths=tuple(origin.paths[n] for n in kept), fullpaths=tuple(origin.fullpaths[n] for n in kept)
            )
            left_out = set(origin.fullpaths) - set(origins[file_set.id].fullpaths)
            members = {name: location for name, location in members.items() if name not in left_out}
        return Pass(
            replace(given, members=members),
            record_set,
            record_set.rows or 0,
            self.most,
            replace(extraction, origins=origins).table,
            is_ordered=all(len(origin.paths) == 1 for origin in origins.values()),
            path=next((path for origin in origins.values() for path in origin.paths), None),
        )

    def _of_table(self, given: MlcroissantInput, record_set: RecordSet, table: Table) -> Iterator[Pass]:
        wanted, groups = min(table.rows, self.most or table.rows), pieces.field_groups(record_set)
        paths = [record_set.twin] if record_set.twin else record_set.paths
        is_cuttable = wanted and paths and record_set.is_plain and pieces.can_be_cut(paths)
        is_cuttable = is_cuttable and not self.evidence.store.archive_of(paths[0])
        if not is_cuttable or (len(groups) == 1 and self._is_small(given, record_set)):
            is_ordered = len(paths) < 2 or self.evidence.published.build_info is not None
            ours = self._saved(table, record_set, 0, wanted)
            yield Pass(given, record_set, wanted, self.most, ours, is_ordered=is_ordered)
            return
        store, files = self.evidence.store, self.evidence.published.declared.files
        file_id = next((f.id for f in files if f.id in record_set.needs and [f.path] == list(paths)), None)
        for piece in pieces.cut({p: store.entry(p) for p in paths}, table, self.most, next(self._scratch)):
            stop = min(piece.stop, wanted)
            for group in groups[:1] if self.evidence.options.quick else groups:
                ours = self._saved(table, group, piece.start, stop)
                most = self.most and stop - piece.start
                yield Pass(
                    given=pieces.input_for(given, group, file_id, piece),
                    record_set=group,
                    records=stop - piece.start,
                    most=most,
                    ours=ours,
                    start=piece.start,
                )

    def _is_small(self, given: MlcroissantInput, record_set: RecordSet) -> bool:
        most_cells, most_bytes = _WHOLE if self.most is None else _WHOLE_FOR_FIRST_RECORDS
        joined = [r for r in self.evidence.published.declared.record_sets if set(r.needs) <= set(record_set.needs)]
        size = sum(entry.size for entry in (*given.files.values(), *given.members.values()))
        return size <= most_bytes and sum(len(r.fields) * (r.rows or 0) for r in joined) <= most_cells

    def _saved(self, table: Table, record_set: RecordSet, start: int, stop: int) -> Callable[[], Table]:
        """Our reading of these rows, where a worker can get it."""
        names = list(dict.fromkeys(str(f.header) for f in record_set.fields if f.header in table.columns))
        location, schema = next(self._scratch), pa.schema({name: table.schema.field(name).type for name in names})
        with pa.ipc.new_stream(location, schema) as writer:  # type: ignore[arg-type]
            for batch in table.at(np.arange(start, stop)).batches(names):
                writer.write_batch(batch.cast(schema))
        return partial(saved_table, location, stop - start)

    def results(self) -> Results:
        total, done = sum(one.records for passes in self.passes.values() for one, _, _ in passes), 0
        for record_set in self.evidence.published.declared.record_sets:
            if record_set.name in self.obstacles:
                yield from (
                    Unverified(code, f"`{record_set.name}`: {self.obstacles[record_set.name]}") for code in CODES
                )
                continue
            ended = []
            for one, future, odometer in self.passes[record_set.name]:
                tell = partial(self._tell, done, one.records, total)
                tell(0)
                while future and wait([future], _POLL_SECONDS).not_done:
                    tell(odometer.read())
                ended.append((one, future.result() if future else run_pass(one, Sparingly(tell))))
                done += one.records
            yield from self._judged(record_set, ended)
        self.evidence.progress(_TASK, total or 1, total or 1)

    def _tell(self, before: int, expected: int, total: int, done: int) -> None:
        self.evidence.progress(_TASK, before + min(done, expected), total or 1)

    def _judged(self, record_set: RecordSet, ended: list[tuple[Pass, Passed]]) -> Results:
        name = record_set.name
        file = ended[0][0].path or next(iter(record_set.paths), None)
        yield from (replace(f, file=f.file or file, field=name) for _, passed in ended for f in passed.findings)
        stopped = next((passed for _, passed in ended if passed.failure or passed.obstacle), None)
        compared = [(one, passed.compared) for one, passed in ended if passed.compared]
        is_empty = not any(p.loaded for _, p in ended) and (not compared or any(c.expected for _, c in compared))
        if stopped and stopped.obstacle:
            yield from (Unverified(code, f"`{name}`: {stopped.obstacle}") for code in CODES)
        elif stopped and (refused := re.search(r"Hash of downloaded file (.+?) is not", str(stopped.failure))):
            yield from (Unverified(code, f"`{name}`: a file that it reads does not match its digest") for code in CODES)
            if self.evidence.options.quick:  # we hash nothing then, so this is the only word of it
                message = "mlcroissant refuses it: it does not match its digest."
                yield Finding("digest-mismatch", message, Path(refused[1]).name)
        elif stopped or is_empty:
            fault = f"fails on `{name}` with {stopped.failure}" if stopped else f"yields no record of `{name}`."
            message, fix = explained(f"mlcroissant {fault}", self.evidence.document)
            yield Finding("load-failed", message, file, field=name, fix=fix)
            yield Unverified("value-mismatch", f"mlcroissant cannot load `{name}`")
        elif compared:
            yield from self._differences(record_set, file, compared)
        else:
            yield Examined(1, "record set")
            yield Unverified("value-mismatch", f"`{name}` loads, but we have no reading of our own to compare")

    def _lacks_files(self, record_set: RecordSet) -> bool:
        published, local_paths = self.evidence.published, self.evidence.local_paths
        sets = [file_set for file_set in published.declared.file_sets if file_set.id in record_set.needs]
        return local_paths is not None and not all(local_paths.issuperset(published.members(s)) for s in sets)

    def _reads_several_files(self, record_set: RecordSet) -> bool:
        published = self.evidence.published
        sets = [file_set for file_set in published.declared.file_sets if file_set.id in record_set.needs]
        return len(record_set.paths) > 1 or any(len(published.members(file_set)) > 1 for file_set in sets)

    def _differences(self, record_set: RecordSet, file: str | None, ended: list[tuple[Pass, Compared]]) -> Results:
        name = record_set.name
        table = None if record_set.is_extracted else self._table(record_set.name)
        once = [found for one, found in ended if one.record_set.fields[0] == record_set.fields[0]]
        loaded, expected = sum(found.loaded for found in once), sum(found.expected for found in once)
        file = self.evidence.file if self._reads_several_files(record_set) else file
        yield from mismatches(record_set, table, file, ended, loaded, expected)
        if inexact := sum(found.inexact for _, found in ended):
            import pandas

            message = f"pandas {pandas.__version__} changes the last digits of {inexact:,} floats."
            yield Finding("inexact-floats", message, file)
        self.records_yielded += sum(found.yielded for found in once)
        yield Examined(sum(found.compared for found in once), "record")
        yield Examined(1, "record set")
        is_cut = self.evidence.options.quick or (self.most is not None and expected >= self.most)
        is_whole = (
            not is_cut
            and not self._lacks_files(record_set)
            and all(field.header in table.columns for field in record_set.fields if table)
        )
        (self.compared_in_full if is_whole else self.compared_in_part).add(name)
        if table and any(field.header not in table.columns for field in record_set.fields):
            yield Unverified("value-mismatch", f"`{name}` has fields that are joined or transformed")
        elif len(once) == len(ended) and (seen := len(ended[0][0].record_set.fields)) < len(record_set.fields):
            yield Unverified("value-mismatch", f"only the first {seen} fields of `{name}` (--quick)")


@rule(Code("mlcroissant-invalid", "error", "`mlcroissant validate` objects.", "Mend what its message names."))
def validation(evidence: Evidence) -> Results:
    if any(context(evidence.document)):
        raise Skipped("the context is at fault")
    errors, cautions = evidence.round_trip.verdict
    cautions = [caution for caution in cautions if "is recommended" not in caution]  # see missing-property
    for said in (*errors, *cautions):
        yield as_finding(said, evidence.document, evidence.file, "error" if said in errors else "warning")
    yield Examined(1, "Croissant file")


declare(
    "mlcroissant", Code("inexact-floats", "note", "This pandas rounds some floats.", "pandas 3 reads them exactly.")
)


@rule(
    Code("load-failed", "error", "mlcroissant cannot load a record set.", "Mend the field or the file that it names."),
    Code(
        "value-mismatch",
        "error",
        "mlcroissant alters values.",
        "Serve the table as Parquet, as `build` does by default.",
    ),
)
def round_trip(evidence: Evidence) -> Results:
    declared, most = evidence.published.declared, evidence.options.most_records
    if not evidence.document.get("recordSet") and not declared.record_sets:
        raise Idle("there is no record set")
    evidence.need_data()
    if any(context(evidence.document)):
        raise Skipped("the context is at fault")
    if evidence.round_trip.verdict[0]:
        raise Skipped("mlcroissant refuses the file")
    yield from evidence.round_trip.results()
    sizes = [*(table.rows for table in evidence.tables.values()), *(s.count or 0 for s in declared.file_sets)]
    if most is not None and (evidence.options.quick or max(sizes, default=0) > most):
        flag = "--quick" if evidence.options.max_records is None else "--max-records"
        yield Unverified("value-mismatch", f"only the first {counted(most, 'record')} of each set ({flag})")
    elif evidence.local_paths is not None and len(evidence.local_paths) < len(evidence.store.files):
        if any(s.has_records for s in declared.file_sets):
            yield Unverified("value-mismatch", "only the files that were downloaded")
