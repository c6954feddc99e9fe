"""A table that is one recording: each column is a field along time, with the unit that its header gives."""

import io
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.formats.fields import Fields, rate_of
from forcebody_meta.formats.recording import Damaged, Description, File, OverLimit, Undecided
from forcebody_meta.formats.tabular.headers import is_number
from forcebody_meta.formats.tabular.questions import LEFT_OUT

_WITH_UNIT = re.compile(r"(.*?\S)[\s_]*(?:\[\s*([^\[\]]{1,20}?)\s*\]|\(\s*([^()]{1,20}?)\s*\))")
_NO_UNIT = re.compile(r"\d+(,\s*\d+)*|[xyzXYZLR]|[Ll]eft|[Rr]ight")  # as in `q[0]` or `Knee (L)`
_TIME_NAMES = ("time", "t", "times", "timestamp")
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_LARGEST_EXACT = 2**53
_PLAIN_HEADER = re.compile(rb"[ -~\t]+(?=\r?\n)")


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def name_and_unit(header: str) -> tuple[str, str]:
    """`Fz[N]` and `Fz (N)` are the field `Fz`, in newtons."""
    match = _WITH_UNIT.fullmatch(header.strip())
    unit = match and (match[2] or match[3])
    return (match[1], unit) if match and unit and not _NO_UNIT.fullmatch(unit) else (header.strip(), "")


def _fields(file: File) -> Fields:
    fields, content = Fields(), file.content[:]
    columns = None if file.reading else _plain_numbers(content)
    units: dict[str, str] = {}
    if columns is None:
        columns, units = columns_of(file, content, fields)
    parts = [(header, units[header]) if header in units else name_and_unit(header) for header in columns]
    names = [name for name, _ in parts]
    rate = None
    for (name, unit), values in zip(parts, columns.values(), strict=True):
        if not rate and name.lower() in _TIME_NAMES and unit in _SECONDS and values.dtype.kind == "f":
            rate = rate_of(values * _SECONDS[unit])
    repeated = {name for name in names if names.count(name) > 1} if len(set(names)) < len(names) else ()
    for (name, unit), (header, values) in zip(parts, columns.items(), strict=True):
        fields.add(header if name in repeated else name, values, "T", unit=unit, rate=rate)
    return fields


def _plain_numbers(content: bytes) -> dict[str, np.ndarray] | None:
    """The usual file, at Arrow's own speed: one line of names over nothing but numbers. None for any other."""
    top = _PLAIN_HEADER.match(content)
    separators = [separator for separator in ",;\t|" if separator.encode() in top[0]] if top else []
    if not top or len(separators) != 1:
        return None
    names = [re.sub(r'^"([^"]*)"$', r"\1", cell).strip() for cell in top[0].decode().split(separators[0])]
    if len(set(names)) < len(names) or any(not n or is_number(n) or '"' in n or n.startswith("#") for n in names):
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),  # type: ignore[arg-type]
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=separators[0]),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64()), null_values=[""]),
        )
    except (pa.ArrowInvalid, OverflowError):
        return None
    # One batch, or none without rows. A column's own `to_numpy` would import pandas into every worker.
    blocks = [batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T for batch in table.to_batches()]
    values = np.concatenate([np.empty((len(names), 0)), *blocks], axis=1)
    is_blank = np.isnan(values).all(axis=0).any()  # a row of bare separators, which the full reader leaves out
    return None if is_blank or (np.abs(values) >= _LARGEST_EXACT).any() else dict(zip(names, values, strict=True))


def columns_of(file: File, content: bytes, fields: Fields) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Its columns, and the units that a row below the header gives them."""
    from forcebody_meta.data.tables.reader import read_table

    reading = file.reading or Reading()
    try:
        table = read_table(lambda _: io.BytesIO(content), [file.path], reading)
        whole = table.gathered(table.names)
    except Unreadable as error:
        raise _damaged(error.finding) from None
    for finding in table.findings:
        if finding.severity == "error":
            raise _damaged(finding)
        if finding.severity == "warning" or finding.code == LEFT_OUT:
            fields.doubts.append(f"{finding.message} {finding.fix}")
    for part in table.passed_over.get(file.path, ()):
        fields.leave_out(f"`{part}`")
    return {name: _as_array(whole[name].combine_chunks()) for name in table.names}, table.units


def _damaged(finding: Finding) -> Damaged:
    if finding.code == Undecided.code:
        return Undecided(f"{finding.message[0].lower()}{finding.message[1:]} {finding.fix.rstrip('.')}")
    message = finding.message[0].lower() + finding.message[1:].rstrip(".")
    fault = OverLimit if finding.code == OverLimit.code else Damaged
    return fault(f"line {finding.line:,}: {message}" if finding.line else message)


def _as_array(column: Any) -> np.ndarray:
    """Numbers are floats, since a signal that happens to be whole in one trial is not so in the next."""
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        lengths = set(column.value_lengths().to_pylist())
        if len(lengths) == 1 and None not in lengths:
            inner = _as_array(column.flatten())
            return inner.reshape(len(column), lengths.pop(), *inner.shape[1:])
    if pa.types.is_integer(kind):
        whole = np.array(column.drop_null())
        if not ((whole >= _LARGEST_EXACT) | (whole <= -_LARGEST_EXACT)).any():
            return np.array(column.cast(pa.float64()))
        if not column.null_count:
            return whole
    elif pa.types.is_floating(kind) or (pa.types.is_boolean(kind) and not column.null_count):
        return np.array(column)
    elif column.null_count == len(column) or pa.types.is_boolean(kind):
        return np.array(column.to_pylist(), float)
    return np.array(["" if value is None else str(value) for value in column.to_pylist()], str)
