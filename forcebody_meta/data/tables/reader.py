"""Opens a table of any format, in one file or several."""

from collections.abc import Sequence
from dataclasses import replace

from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.reading import Reading
from forcebody_meta.formats.registry import as_table

from .answers import Answers, Memory
from .table import Table
from .text_files import Opener, TextFiles
from .text_tables import text_table

# Raise it when a change to the readers gives other rows or findings, so that nothing older is remembered.
_READERS_VERSION = 3
_PARSED = ("text", "integer", "float", "boolean", "date", "datetime")  # the types that text can be held to


def read_table(
    open_file: Opener,
    paths: Sequence[str],
    reading: Reading,
    *,
    stamp: object = None,
    memory: Memory | None = None,
    with_survey: bool = True,
) -> Table:
    """Raises Unreadable where no table can be had. Lesser faults are in the table's findings.

    `stamp` changes whenever the files do; with it, `memory` keeps what is worked out. Without `with_survey`, a Parquet
    table's rows are not read until they are asked for, and it has no findings about them.
    """
    answers = Answers() if stamp is None else Answers("", memory).derived(_READERS_VERSION, paths, reading, stamp)
    if is_parquet(paths, reading):
        from .parquet_tables import parquet_table

        return parquet_table(open_file, paths, reading, answers, with_survey)
    return text_table(TextFiles(open_file, tuple(paths), reading), answers)


def is_parquet(paths: Sequence[str], reading: Reading) -> bool:
    return as_table(paths[0], reading.format).columnar


def options_for(record_set: RecordSet) -> Reading:
    """The record set's reading options, with each column held to its published type."""
    types = {
        f.header: f.dtype for f in record_set.fields if f.header is not None and f.dtype in _PARSED and not f.shape
    }
    return replace(Reading.from_json(record_set.options), guesses=False).with_types(types)
