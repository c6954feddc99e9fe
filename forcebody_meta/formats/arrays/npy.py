"""npy: one array. Its header is read without NumPy and without touching the data."""

import ast
import functools
import io
import math
import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.formats.recording import PICKLED, SINGLE, Damaged, Description, File, OverLimit

MAGIC = b"\x93NUMPY"
USUAL_HEADER_BYTES = 128

_SIMPLE = re.compile(r"[<>|=]?([biufcSU])([0-9]+)")
_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


class Header(NamedTuple):
    dtype: str  # without byte order or string width, which differ between files to no effect
    shape: tuple[int, ...]
    descr: Any
    fortran_order: bool
    start: int  # of the data
    end: int  # of the data; 0 for a pickle, whose length the header does not give


def describe(file: File) -> Description:
    content = file.content
    header = parse_header(content[: header_length(content[:12])])
    if len(content) < header.end:
        raise Damaged(f"it is cut short: its shape needs {header.end:,} bytes, and it has {len(content):,}")
    return Description((SINGLE,), [header])


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return as_fields(array_of(file.content[:], file, file.path), names)


def array_of(data: bytes, file: File, label: str) -> Any:
    """The array in an npy stream that came from `file`."""
    import numpy as np
    from numpy.lib.format import descr_to_dtype, read_array

    header = parse_header(data[: header_length(data)])
    if header.dtype == PICKLED:
        file.require_consent_to_unpickle(label)
        array = read_array(io.BytesIO(data), allow_pickle=True, max_header_size=header.start)
        return _as_numpy(array.item()) if array.shape == () else array
    if len(data) < header.end:
        raise Damaged("it is cut short")
    order: Any = "F" if header.fortran_order else "C"
    view = np.ndarray(header.shape, descr_to_dtype(header.descr), data, header.start, order=order)
    return view.copy(order)  # a view of bytes would be read-only


def as_fields(content: Any, names: Collection[str]) -> dict[str, Any]:
    """A pickled dict gives its entries. Anything else is the file's one field, whatever it is called."""
    if isinstance(content, Mapping) and SINGLE not in names:
        return {name: _as_numpy(content[name]) for name in names if name in content}
    return dict.fromkeys(names, _as_numpy(content))


def _as_numpy(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def header_length(start: bytes) -> int:
    if not start.startswith(MAGIC) or len(start) < 12 or start[6] not in (1, 2, 3):
        raise Damaged("it is no npy stream" if start else "it is empty")
    length = 10 + int.from_bytes(start[8:10], "little") if start[6] == 1 else 12 + int.from_bytes(start[8:12], "little")
    if length > limits.NPY_HEADER_BYTES:
        raise OverLimit(f"its header has {length:,} bytes, and the limit is {limits.NPY_HEADER_BYTES:,}")
    return length


def parse_header(raw: bytes) -> Header:
    """`raw` is exactly the header. Most files of a release share a few, so those are parsed once."""
    return _parse_once(raw) if len(raw) <= 4096 else _parse(raw)


def _parse(raw: bytes) -> Header:
    if len(raw) != header_length(raw):
        raise Damaged("its header is cut short")
    try:
        text = raw[10 if raw[6] == 1 else 12 :].decode("utf-8" if raw[6] == 3 else "latin-1")
        with warnings.catch_warnings(action="ignore"):  # about escapes in a damaged header
            fields = ast.literal_eval(re.sub(r"(?<=[0-9])L(?=[,)])", "", text).strip())  # Python 2 wrote `3L`
        shape, descr = fields["shape"], fields["descr"]
        if not isinstance(shape, tuple) or not all(type(size) is int and size >= 0 for size in shape):
            raise ValueError(shape)
        dtype, item_size = _dtype_and_size(descr)
        end = 0 if dtype == PICKLED else len(raw) + item_size * math.prod(shape)
        return Header(
            dtype=dtype, shape=shape, descr=descr, fortran_order=bool(fields["fortran_order"]), start=len(raw), end=end
        )
    except (ValueError, SyntaxError, TypeError, KeyError, IndexError, RecursionError, MemoryError):
        raise Damaged("its header does not give a dtype and a shape") from None


_parse_once = functools.lru_cache(maxsize=1 << 15)(_parse)


def _dtype_and_size(descr: Any) -> tuple[str, int]:
    if isinstance(descr, str) and (simple := _SIMPLE.fullmatch(descr)):
        kind, size = simple[1], int(simple[2])
        if kind in "SU":
            return ("bytes", size) if kind == "S" else ("str", 4 * size)
        if size in (1, 2, 4, 8, 16):
            return "bool" if kind == "b" else f"{_KINDS[kind]}{8 * size}", size
    from numpy.lib.format import descr_to_dtype

    dtype = descr_to_dtype(descr)
    return dtype_name(dtype), dtype.itemsize


@functools.lru_cache(maxsize=256)  # NumPy spells a name anew each time
def dtype_name(dtype: Any) -> str:
    if dtype.hasobject:
        return PICKLED
    if dtype.names:
        return "struct(" + ", ".join(f"{name} {dtype_name(dtype[name])}" for name in dtype.names) + ")"
    if dtype.subdtype:
        return dtype_name(dtype.base) + str(list(dtype.shape))
    return {"U": "str", "S": "bytes"}.get(dtype.kind, dtype.name)
