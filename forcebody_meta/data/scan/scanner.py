"""Maps `visit` over many files, in batches, on whatever executor suits the amount of work."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, repeat
from typing import Any

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.text import counted, listing
from forcebody_meta.core.workers import Progress, batched, executor, in_order, silent, threads
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.layout import Layout
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind, Recording, companions_of, locate
from forcebody_meta.formats.recording import NotSupported
from forcebody_meta.formats.registry import is_archive
from forcebody_meta.storage.base import Store

from .cache import Cache
from .visit import MISSING_EXTRA, Facts, Request, visit_all

_FILE_COST = MIB // 8  # opening a file and reading its headers, in bytes hashed
_PARSING_COST = 5  # of a byte
_BATCH_COST = 48 * MIB
_WORTH_A_POOL = 128 * MIB
_MOST_FOR_THREADS = 1024 * MIB  # Ctrl-C must wait for a thread


def request(
    store: Store, path: str, digests: Iterable[str], structure: bool = True, kind: Kind = BY_EXTENSION
) -> Request:
    if not structure:
        return Request(path, store.entry(path), tuple(digests), False)
    recording = locate(store, path, kind)
    return Request(
        path=path,
        entry=recording.entry,
        digests=tuple(digests),
        structure=True,
        kind=kind,
        companions=recording.companions,
    )


def _cost(wanted: Request) -> int:
    format = format_for(wanted.path, wanted.kind.format) if wanted.structure else None
    is_parsed = format is not None and not format.arrays and not format.datasets  # not just its header
    return _FILE_COST + wanted.entry.size * (_PARSING_COST if is_parsed else bool(wanted.digests))


def is_worth_a_pool(requests: Iterable[Request]) -> bool:
    return sum(map(_cost, requests)) > _WORTH_A_POOL


def _executor_for(requests: Sequence[Request], cost: int, jobs: int) -> AbstractContextManager[Executor]:
    """Hashing releases the GIL, so a few large files need no processes, which are slow to start."""
    is_few = cost <= _MOST_FOR_THREADS and len(requests) * _FILE_COST <= _WORTH_A_POOL
    if is_few and all(map(is_only_hashed, requests)):
        return threads(jobs)
    return executor(jobs if cost > _WORTH_A_POOL else 1)


def scan(
    requests: Sequence[Request],
    jobs: int = 1,
    *,
    cache: Cache | None = None,
    pool: Executor | None = None,
    progress: Progress = silent,
    meanwhile: Callable[[], object] = tuple,
) -> dict[str, Facts]:
    """`meanwhile` is called once the reading has begun, if there is any to do."""
    by_path: dict[str, Facts] = {}
    pending = []
    for wanted, known in zip(requests, cache.facts(requests) if cache else repeat(None), strict=False):
        if known and all(name in known.digests for name in wanted.digests):
            by_path[wanted.path] = known
        else:
            pending.append(wanted)
    costs = {wanted.path: _cost(wanted) for wanted in pending}
    in_order_of_place = sorted(pending, key=lambda wanted: wanted.entry.place)
    batches = [
        (batch, sum(costs[wanted.path] for wanted in batch))
        for batch in batched(in_order_of_place, lambda wanted: costs[wanted.path], _BATCH_COST)
    ]
    total, done = sum(size for _, size in batches), 0
    layouts: dict[Layout | None, Layout | None] = {None: None}
    if pending:
        with nullcontext(pool) if pool else _executor_for(pending, total, jobs) as running:
            futures = {running.submit(visit_all, batch): (batch, size) for batch, size in batches}
            meanwhile()
            for future in as_completed(futures):
                batch, size = futures.pop(future)
                for wanted, facts in zip(batch, future.result(), strict=True):
                    if facts.layout not in layouts and facts.layout:
                        layouts[facts.layout] = _sharing_its_texts(facts.layout)
                    by_path[wanted.path] = Facts(facts.digests, layouts[facts.layout], facts.problem)
                if cache:
                    cache.add_facts((r, by_path[r.path]) for r in batch)
                done += size
                progress("Reading files", done, total)
    return {r.path: by_path[r.path]._replace(kind=r.kind) if any(r.kind) else by_path[r.path] for r in requests}


def scan_store(
    store: Store,
    requests: Sequence[Request],
    jobs: int = 1,
    *,
    cache: Cache | None = None,
    pool: Executor | None = None,
    progress: Progress = silent,
    meanwhile: Callable[[], object] = tuple,
) -> dict[str, Facts]:
    """As `scan`, with the store's cluster for the files that it can read."""
    if not store.cluster:
        return scan(requests, jobs, cache=cache, pool=pool, progress=progress, meanwhile=meanwhile)
    shared = [wanted for wanted in requests if store.cluster_for(wanted.recording.entries)]
    by_path = scan(shared, cache=cache, pool=store.cluster, progress=progress)
    by_path |= scan([r for r in requests if r.path not in by_path], jobs, cache=cache, pool=pool, progress=progress)
    return {wanted.path: by_path[wanted.path] for wanted in requests}


def is_only_hashed(wanted: Request) -> bool:
    return format_for(wanted.path, wanted.kind.format) is None and not is_archive(wanted.path)


def facts_from_digests(
    requests: Iterable[Request], digests: Mapping[str, Mapping[str, str]], cache: Cache | None
) -> dict[str, Facts]:
    """For those files that were hashed as something else read them."""
    known = [(r, Facts({name: digests[r.path][name] for name in r.digests})) for r in requests if r.path in digests]
    if cache and known:
        cache.add_facts(known)
    return {wanted.path: facts for wanted, facts in known}


def _sharing_its_texts(layout: Layout) -> Layout:
    return layout._replace(outline=sys.intern(layout.outline), stated=sys.intern(layout.stated))


def problems(facts: Mapping[str, Facts]) -> Iterator[Finding]:
    unread: dict[str, list[str]] = {}
    unsupported: dict[str, list[str]] = {}  # by cause, as the files of one device share theirs
    for path, known in facts.items():
        if known.problem and known.problem[0] == MISSING_EXTRA:
            unread.setdefault(known.problem[1], []).append(path)
        elif known.problem and known.problem[0] == NotSupported.code:
            unsupported.setdefault(known.problem[1], []).append(path)
        elif known.problem:
            yield Finding(*known.problem, path)
        elif known.layout:
            yield from (Finding("doubtful-file", doubt, path) for doubt in known.layout.doubts)
            if known.layout.left_out:
                unsupported.setdefault(f"Its fields leave out {listing(known.layout.left_out)}.", []).append(path)
    for cause, paths in unsupported.items():
        others = f" The same holds for {counted(len(paths) - 1, 'other file')}." if len(paths) > 1 else ""
        yield Finding(NotSupported.code, cause + others, paths[0])
    for extra, paths in unread.items():
        message = f"Without the `{extra}` extra, {counted(len(paths), 'file')} such as this can only be listed."
        yield Finding(
            MISSING_EXTRA, message, paths[0], fix=f"Install forcebody-meta with `{extra}`, or with `formats`."
        )


def is_examined(facts: Facts | None) -> bool:
    """Whether the scan could look inside the file, whatever it found there."""
    return facts is not None and (facts.problem or [""])[0] != MISSING_EXTRA


def layouts_of(paths: Iterable[str], facts: Mapping[str, Facts]) -> dict[str, Layout]:
    return {path: layout for path in paths if path in facts and (layout := facts[path].layout)}


def read_scalars(
    store: Store,
    facts: Mapping[str, Facts],
    paths: Sequence[str],
    names: Sequence[str],
    cache: Cache | None = None,
) -> list[dict[str, Any]]:
    """For each file, the named scalars. Any that it lacks, or holds pickled, is None."""
    if not names:
        return [{} for _ in paths]
    keys = {path: f"scalars:{path}:{version_of(store, facts, path, facts[path].kind)}" for path in paths}
    saved = cache.recall_all(keys.values()) if cache else {}
    rows = {path: json.loads(saved.get(key, b"{}")) for path, key in keys.items()}
    readable: dict[str, set[str]] = {}
    pending: list[tuple[Recording, set[str]]] = []
    for path, row in rows.items():
        if (layout := facts[path].layout) and not all(name in row for name in names):
            if layout.outline not in readable:
                readable[layout.outline] = {n for n, dtype, shape in layout.fields() if not shape and dtype != "object"}
            pending.append((locate(store, path, facts[path].kind), readable[layout.outline].intersection(names)))
    cluster = store.cluster_for(entry for recording, _ in pending for entry in recording.entries)
    tasks = ((batch, names) for batch in batched(pending, lambda _: _FILE_COST, _BATCH_COST))
    for (recording, _), row in zip(pending, chain.from_iterable(in_order(cluster, _scalars, tasks)), strict=True):
        rows[recording.path] |= row
    if cache and pending:
        cache.remember_all({keys[one.path]: json.dumps(rows[one.path]).encode() for one, _ in pending})
    return [{name: _unless_nan(rows[path].get(name)) for name in names} for path in paths]


def _unless_nan(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _scalars(recordings: list[tuple[Recording, set[str]]], names: Sequence[str]) -> list[dict[str, Any]]:
    """Each recording comes with those of the names that it has as scalars."""
    from forcebody_meta.data.recordings.values import plain_scalar, read_fields

    rows = []
    for recording, readable in recordings:
        values = read_fields(recording, readable)
        scalars = ((name, plain_scalar(values.get(name))) for name in names)
        rows.append({name: v if isinstance(v, str | int | float | None) else str(v) for name, v in scalars})
    return rows


def version_of(store: Store, facts: Mapping[str, Facts], path: str, kind: Kind) -> str:
    """The digests that a recording's values depend on. A member has that of its archive."""
    parts = [archive] if (archive := store.archive_of(path)) else [path, *companions_of(store, path, kind)]
    digests = [facts[part].digests.get("md5") if part in facts else None for part in parts]
    return f"{digests}{kind if any(kind) else ''}"
