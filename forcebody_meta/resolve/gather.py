"""Reads the data once: the scan in worker processes, and the tables beside it."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from ..findings import Finding, Unreadable
from ..model import Json, RecordSet
from ..scan.cache import Cache
from ..scan.scanner import problems, request, scan
from ..scan.visit import Facts
from ..source.loader import Source
from ..store.base import Store
from ..store.paths import is_glob, is_hidden, matching, tidy
from ..tables.reader import read_split_file, read_table
from ..tables.table import Table
from ..text import as_list, without_empty
from ..workers import Progress
from .derived import derive_table
from .inventory import Inventory, derived_paths, is_inside

READING_KEYS = [
    "delimiter",
    "encoding",
    "decimal",
    "date_format",
    "header_row",
    "skip_rows",
    "skip_footer",
    "sheet",
    "trim",
]


@dataclass
class Data:
    store: Store
    inventory: Inventory
    cache: Cache | None
    facts: dict[str, Facts] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    options: dict[str, Json] = field(default_factory=dict)  # with which each table was read
    derived: dict[str, bytes] = field(default_factory=dict)  # by path
    findings: list[Finding] = field(default_factory=list)
    _parts: dict[str, Table] = field(default_factory=dict)

    def split_file(self, record_set: RecordSet, path: str) -> Table:
        if path not in self._parts:
            self._parts[path] = read_split_file(self.store, record_set, path)
        return self._parts[path]


def gather(source: Source, data: Data, jobs: int, scheduler: str | None, progress: Progress) -> None:
    inventory, store = data.inventory, data.store
    needs_sha256 = set(inventory.paths if source.section("outputs").get("sha256sums") else inventory.singles)
    requests = [request(store, p, ("md5", "sha256") if p in needs_sha256 else ("md5",)) for p in inventory.paths]
    tables = source.section("tables")
    for name, paths in inventory.tables.items():
        data.options[name] = _reading_options(tables[name], paths)

    def read(name: str) -> Table | Finding:
        try:
            return read_table(store.open, inventory.tables[name], data.options[name])
        except Unreadable as error:
            return error.finding

    threads = ThreadPoolExecutor(min(jobs, 4))
    try:
        largest_first = sorted(inventory.tables, key=lambda name: -store.files[inventory.tables[name][0]].size)
        reading = {name: threads.submit(read, name) for name in largest_first}
        data.facts = scan(requests, jobs, cache=data.cache, scheduler=scheduler, progress=progress)
        results = {}
        for done, (name, future) in enumerate(reading.items(), 1):
            results[name] = future.result()
            progress("Reading tables", done, len(reading))
    finally:
        threads.shutdown(cancel_futures=True)
    data.findings += problems(data.facts)
    for name, path in derived_paths(source).items():
        if derived := _derived_table(source, data, name, path):
            results[name] = derived
    for name in tables:
        result = results.get(name)
        if isinstance(result, Table):
            data.tables[name] = _with_families(result, tables[name], data, name)
            data.findings += data.tables[name].findings
        elif result and result not in data.findings:
            data.findings.append(result)


def _derived_table(source: Source, data: Data, name: str, path: str) -> Table | Finding | None:
    entry = source.section("tables")[name]
    if not is_inside(source, entry.get("path", path)):
        return None
    if not path.endswith(".csv") or is_hidden(path):
        source.report("invalid-value", "A derived table is written as a visible .csv file.", entry["path"])
        return None
    try:
        content = derive_table(source, entry["derive"], data.store, data.facts, data.cache)
        if content is None:
            return None
        data.derived[path] = content
        data.inventory.tables[name] = [path]
        data.options[name] = _reading_options(entry, [path])
        return read_table(lambda _: io.BytesIO(content), [path], data.options[name])
    except Unreadable as error:
        return error.finding


def _with_families(table: Table, entry: Json, data: Data, name: str) -> Table:
    """Reads a table again if a pattern such as `id_*` says how to read columns, as only now are they known."""
    declared = data.options[name].get("columns", {})
    settings = {header: _column_options(column_entry(entry, header)) for header in table.names}
    added = {header: wanted for header, wanted in settings.items() if wanted and header not in declared}
    if not added:
        return table
    data.options[name]["columns"] = declared | added
    content = data.derived.get(table.label)
    opener: Any = (lambda _: io.BytesIO(content)) if content else data.store.open
    return read_table(opener, data.inventory.tables[name], data.options[name])


def column_entry(table: Json, header: str) -> Json:
    columns = table.get("columns", {})
    if header in columns:
        return columns[header]
    return next((entry for name, entry in columns.items() if is_glob(name) and matching([name], [header])), {})


def _column_options(column: Json) -> Json:
    missing = as_list(column.get("missing"))
    return without_empty({"type": column.get("type"), "missing": missing, "date_format": column.get("date_format")})


def _reading_options(table: Json, paths: list[str]) -> Json:
    splits = table.get("splits", {})
    named = [*as_list(table.get("key")), *(splits[key] for key in ("by", "group") if key in splits)]
    columns: Json = {name: {} for name in named} | {n: _column_options(c) for n, c in table.get("columns", {}).items()}
    options = {key: table[key] for key in READING_KEYS if key in table}
    options |= without_empty({"missing": as_list(table.get("missing")), "columns": columns})
    if "path" not in table and "derive" not in table:
        files = {split: tidy(path) for split, path in splits["files"].items()}
        options["split_column"] = splits.get("by", "split")
        options["split_of"] = {
            path: split
            for split, wanted in files.items()
            for path in paths
            if path == wanted or path.startswith(wanted.rstrip("/") + "/") or matching([wanted], [path])
        }
    return options
