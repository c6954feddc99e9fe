"""Arrow IPC as a file, which Feather 2 is too, or as a stream, which `datasets.save_to_disk` writes."""

from collections.abc import Iterator
from io import IOBase
from typing import BinaryIO, cast

import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading

from .arrow_types import not_supported, require_expressible, require_known_types
from .grid import Grid
from .text_stream import too_expansive

_FILE, _FEATHER_1 = b"ARROW1", b"FEA1"


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[pa.RecordBatch]:
    room = most = limits.expansion(file.seek(0, 2))
    try:
        for batch in _stored_batches(file, grid):
            room -= batch.get_total_buffer_size()
            if room < 0:
                raise too_expansive(grid.path, most)
            batch.validate(full=True)  # the reader trusts the offsets in the file
            require_expressible(grid.path, batch)
            if len(batch):
                yield batch
    except pa.ArrowNotImplementedError as error:
        raise not_supported(grid.path, f"Its variant of Arrow is not supported: {error}", "Save it again.") from None
    except (pa.ArrowException, OSError) as error:
        message = f"It is no readable Arrow file: {' '.join(str(error).split())}"
        raise Unreadable(Finding("unreadable-table", message, grid.path)) from None


def _stored_batches(file: BinaryIO, grid: Grid) -> Iterator[pa.RecordBatch]:
    file.seek(0)
    start = file.read(len(_FILE))
    file.seek(0)
    if start.startswith(_FEATHER_1):
        message, fix = "It is Feather 1, which is not supported.", "Save it again, as Feather 2 or Parquet."
        raise not_supported(grid.path, message, fix)
    if start == _FILE:
        reader = pa.ipc.open_file(cast(IOBase, file))
        _note(reader.schema, grid)
        yield from map(reader.get_batch, range(reader.num_record_batches))
    else:
        stream = pa.ipc.open_stream(cast(IOBase, file))
        _note(stream.schema, grid)
        yield from stream


def _note(schema: pa.Schema, grid: Grid) -> None:
    """`datasets` keeps the names of classes, and which columns are media, beside the schema."""
    require_known_types(grid.path, schema)
    grid.names = list(schema.names)
    grid.features = (schema.metadata or {}).get(b"huggingface", b"").decode(errors="replace")
