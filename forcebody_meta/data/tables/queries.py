"""The questions that can be put to a whole table. None keeps its values in memory, unless they are few.

A small table is answered with NumPy, and so does not pay for starting DuckDB. NaN counts as a missing value.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import engine
from .columns import as_mask, by_value, missing_in
from .keys import Key, as_text, firsts_of, identities, types_of
from .table import Table

Test = Callable[[pa.Array], Any]  # an Arrow array to booleans, of which a missing one counts as false
Names = str | Sequence[str]

_FEW_ROWS = 10_000  # up to which hashing them is as quick as any shortcut


class Group(NamedTuple):
    """The rows that share one value."""

    first: int
    size: int


def _listed(names: Names) -> list[str]:
    return [str(names)] if isinstance(names, str) else list(map(str, names))


def python_test(test: Callable[[Any], object]) -> Test:
    """A function of one value, which is called once for each different value of a batch, but not for a missing one."""
    return by_value(lambda value: value == value and bool(test(value)), pa.bool_())


def text_among(texts: Collection[str]) -> Test:
    """Whether a value, as Python prints it, is one of these."""
    choices = pa.array(list(texts), pa.string())
    return lambda array: pc.is_in(as_text(array), choices)


def present_values(table: Table, name: str) -> Iterator[pa.Array]:
    for array in table.arrays(name):
        is_missing = missing_in(array)
        yield array.filter(pc.invert(is_missing)) if is_missing.true_count else array


def present(table: Table, name: str) -> int:
    """The number of values that are not missing."""
    if not table.columns[name].has_missing:
        return table.rows
    return table.answers.plain(("present", name), lambda: sum(map(len, present_values(table, name))))


def mask(table: Table, name: str, test: Test) -> np.ndarray:
    """One byte for each row."""
    return np.concatenate([np.zeros(0, bool), *(as_mask(test(array)) for array in table.arrays(name))])


def positions(table: Table, name: str, texts: Sequence[str]) -> np.ndarray:
    """For each row, the place of its value among these, as Python prints it, or -1."""
    choices = pa.array(texts, pa.string())
    indices = (pc.index_in(as_text(array), choices).fill_null(-1).to_numpy() for array in table.arrays(name))
    return np.concatenate([np.zeros(0, np.int32), *indices])


def has_text(table: Table, name: str, text: str) -> np.ndarray:
    """A mask of the rows with that value, as Python prints it. The column is read once for all its values."""

    def encoded() -> pa.Table:
        texts = chain([pa.array([], pa.string())], map(as_text, table.arrays(name)))
        chunks = [pa.table({"": array.cast(pa.string()).dictionary_encode()}) for array in texts]
        return pa.concat_tables(chunks).unify_dictionaries().combine_chunks()

    values = table.answers.arrow(("encoded", name), encoded).column(0)
    return np.concatenate([np.zeros(0, bool), *(as_mask(pc.equal(chunk, pa.scalar(text))) for chunk in values.chunks)])


def rows_with(table: Table, name: str, text: str) -> Table:
    """The rows of one split, say."""
    return table.where(has_text(table, name, text))


def missing_rows(table: Table, name: str, most: int) -> list[int]:
    """The first rows whose value is missing."""
    if not table.columns[name].has_missing:
        return []
    question = ("missing", name, most)
    return table.answers.plain(question, lambda: np.flatnonzero(mask(table, name, missing_in))[:most].tolist())


def first_rows(table: Table, name: str, test: Test, most: int) -> dict[Any, int]:
    """The first different values that pass the test, each with its first row."""
    row_of: dict[Any, int] = {}
    for start, batch in table.numbered([name]):
        rows = np.flatnonzero(as_mask(test(batch.column(0))))
        encoded = pc.dictionary_encode(batch.column(0).take(rows), null_encoding="encode")
        firsts = rows[firsts_of(encoded.indices.to_numpy())]
        for value, row in zip(encoded.dictionary[:most].to_pylist(), firsts.tolist(), strict=False):
            row_of.setdefault(value, start + row)
            if len(row_of) == most:
                return row_of
    return row_of


def counts(table: Table, name: str, most: int | None = None) -> dict[Any, int] | None:
    """The rows of each value, in order of first row. None, without reading on, once there are more than `most`."""

    def tally() -> pa.Table:
        sizes: dict[Any, int] = {}
        for array in present_values(table, name):
            if most is not None and len(array[: 2 * most + 2].unique()) > most:
                return pa.table({})
            values, numbers = pc.value_counts(array).flatten()
            if most is not None and len(values) > most:
                return pa.table({})
            for value, number in zip(values.to_pylist(), numbers.to_pylist(), strict=True):
                sizes[value] = sizes.get(value, 0) + number
            if most is not None and len(sizes) > most:
                return pa.table({})
        return pa.table([pa.array(list(sizes), types_of(table, [name])[0]), list(sizes.values())], ["value", "rows"])

    tallied = table.answers.arrow(("counts", name, most), tally)
    return dict(zip(*(column.to_pylist() for column in tallied.columns), strict=True)) if tallied.num_columns else None


def tally(table: Table, name: str) -> dict[Any, int]:
    """`counts`, for a column whose values are all wanted."""
    return counts(table, name) or {}


def distinct(table: Table, names: Names) -> int:
    """The number of different values, or combinations. A row with a missing value is left out."""
    key = Key.of(table, _listed(names))

    def count() -> int:
        if table.rows > _FEW_ROWS and (rows := _rows_if_ascending(key)):
            return rows
        if (keyed := key.in_memory()) is not None:
            return int(identities(keyed).max(initial=-1)) + 1
        return engine.distinct(key.schema, key.batches())

    return table.answers.plain(("distinct", key.names), count)


def _rows_if_ascending(key: Key) -> int | None:
    """Ids are often in order, and then they differ without any being kept."""
    rows, last = 0, None
    for batch in (batch for batch in key.batches() if len(batch)):
        values = batch.column(1)
        is_ascending = pc.all(pc.less(values[:-1], values[1:]), min_count=0).as_py()
        if not is_ascending or (last is not None and not pc.less(last, values[0]).as_py()):
            return None
        rows, last = rows + len(values), values[-1]
    return rows


def is_key(table: Table, names: Names) -> bool:
    """Whether it has rows, each with a value of its own."""
    return table.rows > 0 and distinct(table, names) == table.rows


def groups(
    table: Table,
    names: Names,
    *,
    at_least: int = 1,
    most: int | None = None,
    commonest: bool = False,
    with_missing: bool = False,
) -> list[Group]:
    """In order of first row, or the `commonest` first. `table.take` gives their values."""
    key = Key.of(table, _listed(names), with_missing)

    def find() -> list[tuple[int, int]]:
        if (keyed := key.in_memory()) is None:
            return engine.groups(key.schema, key.batches(), at_least, most, commonest)
        codes = identities(keyed)
        firsts, sizes = keyed.column(0).to_numpy()[firsts_of(codes)], np.bincount(codes)
        order = np.argsort(-sizes, kind="stable") if commonest else np.arange(len(sizes))
        chosen = order[sizes[order] >= at_least][:most]
        return list(zip(firsts[chosen].tolist(), sizes[chosen].tolist(), strict=True))

    question = ("groups", key.names, at_least, most, commonest, with_missing)
    return [Group(*group) for group in table.answers.plain(question, find)]


def matches(
    table: Table, names: Names, other: Table, other_names: Names | None = None, *, with_missing: bool = False
) -> np.ndarray:
    """For each row, the first row of the other table that has its values, or -1. Text equals what is printed so."""
    columns, other_columns = _listed(names), _listed(names if other_names is None else other_names)
    matched = np.full(table.rows, -1, np.int32 if other.rows < 2**31 else np.int64)
    key = Key(table, columns, types_of(other, other_columns), with_missing)
    other_key = Key(other, other_columns, types_of(table, columns), with_missing)
    if not columns:
        matched[:] = 0 if other.rows else -1
    elif (known := other_key.in_memory()) is not None and (keyed := key.in_memory()) is not None:
        codes = identities(pa.concat_tables([known, keyed]))
        firsts = np.append(known.column(0).to_numpy()[firsts_of(codes[: len(known)])], -1)
        matched[keyed.column(0).to_numpy()] = firsts[np.minimum(codes[len(known) :], len(firsts) - 1)]
    else:
        engine.matches(key.schema, key.batches(), other_key.batches(), matched)
    return matched


def earlier_occurrences(numbers: np.ndarray) -> np.ndarray:
    """For each of these, such as the result of `matches`, how often it has stood before."""
    order = np.argsort(numbers, kind="stable")
    counts = np.empty(len(numbers), np.int64)
    counts[order] = np.arange(len(numbers)) - np.searchsorted(numbers[order], numbers[order])
    return counts


def repeats(table: Table, names: Names) -> np.ndarray:
    """Two rows of numbers: the rows whose values stand in an earlier row too, and for each the first such row."""

    def find() -> np.ndarray:
        if is_key(table, names):
            return np.zeros(0, np.int64)
        firsts = matches(table, names, table)
        rows = np.flatnonzero((firsts >= 0) & (firsts != np.arange(table.rows, dtype=firsts.dtype)))
        return np.concatenate([rows, firsts[rows]])

    return table.answers.integers(("repeats", _listed(names)), find).reshape(2, -1)


def orphans(table: Table, name: str, other: Table, other_name: str) -> np.ndarray:
    """The rows with a value that the other table lacks."""

    def find() -> np.ndarray:
        is_unmatched = matches(table, name, other, other_name) < 0
        if is_unmatched.any():
            is_unmatched &= ~mask(table, name, missing_in)
        return np.flatnonzero(is_unmatched)

    return table.answers.derived(also=[other.answers]).integers(("orphans", name, other_name), find)


def total(table: Table, name: str) -> int | float:
    """Exact for integers and truth values, and rounded once for the rest, so the same however it is batched."""

    def add() -> int | float:
        values: Iterator[Any] = chain.from_iterable(array.to_pylist() for array in present_values(table, name))
        return math.fsum(values) if table.columns[name].type in ("float", "decimal") else sum(values)

    return table.answers.plain(("total", name), add)


def squared_deviations(table: Table, name: str, centre: float) -> float:
    def add() -> float:
        return math.fsum(chain.from_iterable(((part - centre) ** 2).tolist() for part in floats(table, name)))

    return table.answers.plain(("squared deviations", name, centre), add)


def floats(table: Table, name: str) -> Iterator[np.ndarray]:
    """A numeric column in batches, without its missing values."""
    return (array.cast(pa.float64(), safe=False).to_numpy() for array in present_values(table, name))


def extremes(table: Table, name: str) -> tuple[Any, Any]:
    """The least and the greatest value. Both are None if there is none."""

    def find() -> pa.Table:
        kind = types_of(table, [name])[0]
        is_span = pa.types.is_duration(kind)  # which Arrow compares only as integers
        arrays = (array.view(pa.int64()) if is_span else array for array in present_values(table, name))
        ends = pa.nulls(2, pa.int64() if is_span else kind)
        for array in arrays:
            ends = pa.array(pc.min_max(pa.chunked_array([ends, array], ends.type)).values(), ends.type)
        return pa.table({"": ends.view(kind)})

    least, greatest = table.answers.arrow(("extremes", name), find).column(0).to_pylist()
    return least, greatest


def quantiles(table: Table, name: str, shares: Sequence[float]) -> list[float]:
    """Interpolated as NumPy does it. The column has at least one value."""

    def find() -> list[float]:
        schema = pa.schema({"k0": pa.float64()})
        numbers = Table.streamed("", schema, lambda: (pa.record_batch([v], schema=schema) for v in floats(table, name)))
        key = Key.of(numbers, ["k0"])
        if (keyed := key.in_memory()) is not None:
            return np.quantile(keyed.column(1).to_numpy(), shares).tolist()
        places = np.asarray(shares) * (numbers.rows - 1)
        ranks = np.stack([np.floor(places), np.ceil(places)]).astype(np.int64)
        around, start = np.zeros(ranks.shape), 0
        for values in engine.in_order(key.schema, key.batches()):
            is_here = (start <= ranks) & (ranks < start + len(values))
            around[is_here], start = values[ranks[is_here] - start], start + len(values)
        return [float(np.quantile(pair, place % 1)) for pair, place in zip(around.T, places, strict=True)]

    if not all(0 <= share <= 1 for share in shares):
        raise ValueError("a percentile must lie between 0 and 100")
    return table.answers.plain(("quantiles", name, list(shares)), find)
