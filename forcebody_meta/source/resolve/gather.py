"""Reads the data once: the scan in worker processes, and the tables beside it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.core.workers import Progress
from forcebody_meta.data.contents import OpenTables
from forcebody_meta.data.recordings.opening import BY_EXTENSION
from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.scanner import facts_from_digests, is_only_hashed, problems, request, scan_store
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.data.tables.left_out import left_out_findings
from forcebody_meta.data.tables.table import Table
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SourceSpec, TableSpec
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import is_hidden, tidy
from forcebody_meta.storage.patterns import PART

from .derived.rows import Files
from .derived.table import derive_table
from .inventory import Inventory, derived_paths, is_inside

_MOST_THREADS = 4


@dataclass
class Data:
    """What was read for a source, before it is validated against the source."""

    opened: OpenTables
    inventory: Inventory
    facts: dict[str, Facts] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)  # with which each table was read
    derived: dict[str, bytes | Table] = field(default_factory=dict)  # by path
    origins: dict[str, list[tuple[str, int | None]]] = field(default_factory=dict)  # of each derived table's rows

    @property
    def store(self) -> Store:
        return self.opened.store

    @property
    def cache(self) -> Cache | None:
        return self.opened.cache


def gather(
    spec: SourceSpec,
    opened: OpenTables,
    inventory: Inventory,
    jobs: int,
    progress: Progress,
    log: Log,
    *,
    hashes: bool = True,
    meanwhile: Callable[[], object] = tuple,
) -> Data:
    """`meanwhile` is work for this thread while files are read."""
    data, store = Data(opened, inventory), opened.store
    needs_sha256 = set(inventory.paths if spec.outputs.sha256sums else inventory.singles)
    kinds = inventory.kinds
    digests = {path: ("md5", "sha256") if path in needs_sha256 else ("md5",) for path in inventory.paths}
    requests = [
        request(store, p, digests.get(p, ()) if hashes else (), kind=kinds.get(p, BY_EXTENSION))
        for p in digests | kinds
    ]
    for name, paths in inventory.tables.items():
        data.readings[name] = _reading(spec.tables[name], paths, inventory.split_of[name])

    def read(name: str) -> Table | Finding:
        try:
            return opened.read(inventory.tables[name], data.readings[name])
        except Unreadable as error:
            return error.finding

    # A table's objects are hashed as they are parsed, so that each is fetched once. Files on disk are hashed meanwhile.
    in_tables = {path for paths in inventory.tables.values() for path in paths}
    waiting = {r.path: r for r in requests if r.entry.address and r.path in in_tables and is_only_hashed(r)}
    opened.shards.digests = {} if waiting and hashes else None
    scan = partial(scan_store, store, jobs=jobs, cache=data.cache, progress=progress)
    threads = ThreadPoolExecutor(min(jobs, _MOST_THREADS))
    try:
        largest_first = sorted(inventory.tables, key=lambda name: -store.size_of(inventory.tables[name][0]))
        reading = {name: threads.submit(read, name) for name in largest_first}
        facts = scan([wanted for wanted in requests if wanted.path not in waiting], meanwhile=meanwhile)
        results = {}
        for done, (name, future) in enumerate(reading.items(), 1):
            results[name] = future.result()
            progress("Reading tables", done, len(reading))
    finally:
        threads.shutdown(cancel_futures=True)
    facts |= facts_from_digests(waiting.values(), opened.shards.digests or {}, data.cache)
    facts |= scan([wanted for wanted in waiting.values() if wanted.path not in facts])
    data.facts = {wanted.path: facts[wanted.path] for wanted in requests}
    log.extend(problems(data.facts))
    for name, path in derived_paths(spec).items():
        if derived := _derived_table(name, spec.tables[name], path, data, log):
            results[name] = derived
    for name in spec.tables:
        result = results.get(name)
        if isinstance(result, Table):
            data.tables[name] = result
            log.extend(result.findings)
        elif result:
            log.add(result)
    log.extend(left_out_findings(data.tables.values()))
    return data


def _derived_table(name: str, table: TableSpec, path: str, data: Data, log: Log) -> Table | Finding | None:
    if not table.derive or not is_inside(table.path or path, log):
        return None
    if not path.endswith(table.derive.extension) or is_hidden(path):
        message = f"This derived table is written as a visible {table.derive.extension} file."
        log.report("invalid-value", message, table.path)
        return None
    sets = {set_name: plan.members for set_name, plan in data.inventory.sets.items()}
    files = Files(
        store=data.store, sets=sets, facts=data.facts, cache=data.cache, log=log, encoding=table.reading.encoding
    )
    try:
        derived = derive_table(table.derive, path, _reading(table, [path], {}), files)
    except Unreadable as error:
        return error.finding
    if derived:
        data.origins[name] = list(derived.origins)
        data.derived[path], data.inventory.tables[name], data.readings[name] = derived.content, [path], derived.reading
    return derived.table if derived else None


def _reading(table: TableSpec, paths: list[str], split_of: dict[str, str]) -> Reading:
    """Every name that the source uses is listed, as it tells a header from a first row of data."""
    named = [*table.key, *filter(None, (table.splits.by, table.splits.group))]
    columns = dict.fromkeys(named, ColumnReading())
    columns |= {
        name: ColumnReading(column_spec.type, column_spec.missing, column_spec.date_format, column_spec.first_year)
        for name, column_spec in table.columns.items()
    }
    reading = replace(table.reading, columns=columns)
    if table.splits.where or table.splits.lists:
        lists = {split: tidy(path) for split, path in table.splits.lists.items()}
        key = table.key[0] if lists and len(table.key) == 1 else None
        reading = replace(
            reading,
            split_column=table.splits.by or "split",
            split_where=table.splits.where,
            split_lists=lists,
            split_key=key,
        )
    if table.is_its_splits:
        reading = replace(reading, split_column=table.splits.by or "split", split_of=split_of)
    elif table.path and PART.search(table.path) and paths != [tidy(table.path)]:
        reading = replace(reading, pattern=tidy(table.path))
    return reading
