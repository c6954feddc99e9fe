"""DuckDB, for questions about more rows than fit in memory. It spills to a scratch folder, and can reach no other.

It sees only columns that we name, and gives back only row numbers, counts and floats, so it never alters a value.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun

Keyed = Iterable[pa.RecordBatch]  # batches of `row`, then the key's columns `k0`, `k1` and so on

_SETTINGS = {
    "memory_limit": "256MB",
    "threads": 2,  # each needs its own share of that memory
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


class _Stream:
    """Keeps what goes wrong while DuckDB pulls the batches, which it would only pass on as text."""

    def __init__(self, schema: pa.Schema, batches: Keyed) -> None:
        self.schema, self.batches = schema, batches
        self.fault: BaseException | None = None

    def _guarded(self) -> Iterator[Any]:
        try:
            yield from self.batches
        except Exception as error:
            self.fault = error

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self.schema, self._guarded()).__arrow_c_stream__()


@contextmanager
def _connection(schema: pa.Schema, **inputs: Keyed) -> Iterator[Any]:
    import duckdb

    streams = {name: _Stream(schema, batches) for name, batches in inputs.items()}
    with tempfile.TemporaryDirectory(prefix="forcebody-meta-") as scratch:
        try:
            with duckdb.connect(config=_SETTINGS | {"temp_directory": scratch}) as connection:
                connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
                connection.execute("SET lock_configuration = true")
                for name, stream in streams.items():
                    connection.register(name, stream)
                yield connection
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise CannotRun(
                f"A large table needs more scratch space than {scratch} has. Set TMPDIR. ({error})"
            ) from None
    for stream in streams.values():
        if stream.fault:
            raise stream.fault


def _keys(schema: pa.Schema) -> list[str]:
    """A long text is replaced by its digest, which no shorter text can equal."""
    return [
        f"CASE WHEN strlen({f.name}) < 32 THEN {f.name} ELSE md5({f.name}) END" if f.type == pa.string() else f.name
        for f in list(schema)[1:]
    ]


def _grouped(schema: pa.Schema, name: str) -> str:
    keys = ", ".join(f"{key} AS g{number}" for number, key in enumerate(_keys(schema)))
    return f"SELECT min(row) AS first, count(*) AS size, {keys} FROM {name} GROUP BY ALL"


def distinct(schema: pa.Schema, rows: Keyed) -> int:
    with _connection(schema, own=rows) as connection:
        query = f"SELECT count(*) FROM (SELECT DISTINCT {', '.join(_keys(schema))} FROM own)"
        return connection.execute(query).fetchone()[0]


def groups(schema: pa.Schema, rows: Keyed, at_least: int, most: int | None, commonest: bool) -> list[tuple[int, int]]:
    order = "size DESC, first" if commonest else "first"
    query = f"SELECT first, size FROM ({_grouped(schema, 'own')}) WHERE size >= ? ORDER BY {order} LIMIT ?"
    with _connection(schema, own=rows) as connection:
        return connection.execute(query, [at_least, most]).fetchall()


def matches(schema: pa.Schema, rows: Keyed, others: Keyed, found: np.ndarray) -> None:
    """Fills in the first equal row of the others, for each row that has one."""
    equal = " AND ".join(f"({key}) IS NOT DISTINCT FROM g{number}" for number, key in enumerate(_keys(schema)))
    with _connection(schema, own=rows, other=others) as connection:
        result = connection.sql(f"SELECT row, first FROM own JOIN ({_grouped(schema, 'other')}) ON {equal}")
        for batch in result.to_arrow_reader():
            found[batch.column(0).to_numpy()] = batch.column(1).to_numpy()


def in_order(schema: pa.Schema, rows: Keyed) -> Iterator[np.ndarray]:
    """The values of one column of floats, sorted."""
    with _connection(schema, own=rows) as connection:
        for batch in connection.sql("SELECT k0 FROM own ORDER BY k0").to_arrow_reader():
            yield batch.column(0).to_numpy()
