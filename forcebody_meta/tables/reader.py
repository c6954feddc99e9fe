"""Opens a table of any format, in one file or several."""

from collections.abc import Sequence
from dataclasses import replace

from ..formats.registry import table_format
from ..limits import MIB
from ..model import Json, RecordSet
from ..reading import Reading
from ..store.base import Store
from .answers import Answers, Memory
from .table import Table, inline_table
from .text_files import Opener, TextFiles
from .text_tables import text_table
from .writing import csv_bytes  # noqa: F401

# Raise it when a change to the readers gives other rows or findings, so that nothing older is remembered.
_READERS_VERSION = 1
LARGE_BYTES = 2 * MIB  # below which a table is read again as quickly as it is remembered


def read_table(
    open_file: Opener,
    paths: Sequence[str],
    reading: Reading | Json,
    *,
    stamp: object = None,
    memory: Memory | None = None,
    looks: bool = True,
) -> Table:
    """Raises Unreadable where no table can be had. Lesser faults are in the table's findings.

    `stamp` changes whenever the files do; with it, `memory` keeps what is worked out. Unless it `looks`, a Parquet
    table's rows are not read until they are asked for, and it has no findings about them.
    """
    if not isinstance(reading, Reading):
        reading = Reading.from_json({"types": "simple", **reading})
    answers = Answers() if stamp is None else Answers("", memory).derived(_READERS_VERSION, paths, reading, stamp)
    if is_parquet(paths, reading):
        from .parquet_tables import parquet_table

        return parquet_table(open_file, paths, reading, answers, looks)
    return text_table(TextFiles(open_file, tuple(paths), reading), answers)


def is_parquet(paths: Sequence[str], reading: Reading) -> bool:
    return (table_format(paths[0]) or reading.format) == "parquet"


def options_for(record_set: RecordSet) -> Reading:
    """The record set's reading options, with each column held to its published type."""
    types = {f.header: f.dtype for f in record_set.fields if f.header is not None and f.dtype and not f.shape}
    return replace(Reading.from_json({"types": "simple", **record_set.options}), guesses=False).with_types(types)


def read_record_set(store: Store, record_set: RecordSet) -> Table:
    if record_set.inline is not None:
        return inline_table(record_set.name, record_set.inline)
    store.prefetch(record_set.paths)
    return read_table(store.open, record_set.paths, options_for(record_set))


def read_split_file(store: Store, record_set: RecordSet, path: str) -> Table:
    return read_table(store.open, [path], options_for(record_set))
