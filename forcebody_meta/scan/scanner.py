"""Maps `visit` over many files, in batches, on whatever executor suits the amount of work."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import nullcontext
from typing import Any

from ..findings import Finding
from ..limits import MIB
from ..recordings.layout import Layout
from ..store.base import Entry, Store
from ..workers import Progress, executor, silent
from .cache import Cache
from .visit import Facts, Request, visit_all

_FILE_COST = MIB // 8  # opening a file and reading its headers, in bytes hashed
_BATCH_COST = 48 * MIB
_WORTH_A_POOL = 128 * MIB


def request(store: Store, path: str, digests: Iterable[str], structure: bool = True) -> Request:
    entry = store.files.get(path)
    if entry is None or not entry.location:
        location = store.local(path)
        entry = Entry(location.stat().st_size, location=str(location))
    return Request(path, entry, tuple(digests), structure)


def cost(requests: Iterable[Request]) -> int:
    return sum(_FILE_COST + (r.entry.size if r.digests else 0) for r in requests)


def is_worth_a_pool(requests: Iterable[Request]) -> bool:
    return cost(requests) > _WORTH_A_POOL


def scan(
    requests: Sequence[Request],
    jobs: int = 1,
    *,
    cache: Cache | None = None,
    scheduler: str | None = None,
    pool: Executor | None = None,
    progress: Progress = silent,
) -> dict[str, Facts]:
    found: dict[str, Facts] = {}
    pending = []
    for wanted in requests:
        known = cache.facts(wanted) if cache else None
        if known and all(name in known.digests for name in wanted.digests):
            found[wanted.path] = known
        else:
            pending.append(wanted)
    total, done = cost(pending), 0
    layouts: dict[Layout | None, Layout | None] = {None: None}
    if pending:
        with nullcontext(pool) if pool else executor(jobs if is_worth_a_pool(pending) else 1, scheduler) as running:
            futures = {running.submit(visit_all, batch): batch for batch in _batches(pending)}
            for future in as_completed(futures):
                batch = futures.pop(future)
                for wanted, facts in zip(batch, future.result(), strict=True):
                    if facts.layout not in layouts and facts.layout:
                        layouts[facts.layout] = Layout(sys.intern(facts.layout.outline), facts.layout.sizes)
                    found[wanted.path] = Facts(facts.digests, layouts[facts.layout], facts.problem)
                if cache:
                    cache.add_facts((r, found[r.path]) for r in batch)
                done += cost(batch)
                progress("Reading files", done, total)
    return {wanted.path: found[wanted.path] for wanted in requests}


def _batches(requests: Iterable[Request]) -> Iterator[list[Request]]:
    batch: list[Request] = []
    size = 0
    for wanted in requests:
        batch.append(wanted)
        size += cost([wanted])
        if size >= _BATCH_COST:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def problems(facts: Mapping[str, Facts]) -> Iterator[Finding]:
    return (Finding(*f.problem, path) for path, f in facts.items() if f.problem)


def layouts_of(paths: Iterable[str], facts: Mapping[str, Facts]) -> dict[str, Layout]:
    return {path: layout for path in paths if path in facts and (layout := facts[path].layout)}


def read_scalars(
    store: Store, facts: Mapping[str, Facts], paths: Sequence[str], names: Sequence[str], cache: Cache | None = None
) -> list[dict[str, Any]]:
    """For each file, the named scalars. Any that it lacks, or holds pickled, is None."""
    from ..recordings.values import plain_scalar, read_arrays

    rows, fresh = [], {}
    readable: dict[str, set[str]] = {}
    for path in paths:
        layout, key = facts[path].layout, f"scalars:{path}:{facts[path].digests.get('md5')}"
        row = json.loads(cache and cache.recall(key) or "{}")
        if layout and not all(name in row for name in names):
            if layout.outline not in readable:
                readable[layout.outline] = {n for n, dtype, shape in layout.fields() if not shape and dtype != "object"}
            values = read_arrays(store.local(path), path, readable[layout.outline].intersection(names))
            scalars = ((name, plain_scalar(values.get(name))) for name in names)
            row |= {name: v if isinstance(v, str | int | float | None) else str(v) for name, v in scalars}
            fresh[key] = json.dumps(row).encode()
        rows.append({name: None if isinstance(v := row.get(name), float) and math.isnan(v) else v for name in names})
    if cache and fresh:
        cache.remember_all(fresh)
    return rows
