"""Reads chosen fields from a recording of any format."""

import pickle
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.formats.recording import Damaged, Selection, Unread

from . import access
from .lazy import LazyArray
from .opening import Recording, opened


def read_fields(recording: Recording, names: Collection[str], allow_pickle: bool = False) -> dict[str, Any]:
    """Those of the named fields that the file has. Each is None if the file is empty, as a placeholder is."""
    with _explained(recording), opened(recording, allow_pickle) as file:
        try:
            values = access.read(file, list(dict.fromkeys(names)))  # a record may have a field under two keys
        except access.Empty:
            return dict.fromkeys(names)
    for name, value in values.items():
        if isinstance(value, Unread):
            values[name] = LazyArray(value.dtype, value.shape, partial(_read_part, recording, name))
    return values


def cut_out(recording: Recording, spans: Sequence[tuple[int, int]]) -> bytes:
    """A file of just these frames, for a format with `clips`."""
    with _explained(recording), opened(recording) as file:
        return access.read_clips(file, spans)


def _read_part(recording: Recording, name: str, selection: Selection) -> np.ndarray:
    with _explained(recording), opened(recording) as file:
        return access.read_part(file, name, selection)


@contextmanager
def _explained(recording: Recording) -> Iterator[None]:
    path = recording.path
    try:
        yield
    except (Damaged, OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
        why = getattr(error, "strerror", None) or error
        code = access.code_for(error, access.format_for(path, recording.kind.format))
        raise Unreadable(Finding(code, f"It cannot be read: {why}.", path)) from None
    except access.NeedsExtra as error:
        raise CannotRun(f"Reading {path} needs forcebody-meta's `{error.extra}` extra. Install it.") from None
    except ImportError as error:
        raise CannotRun(f"{path} needs the package `{error.name}`. Install it.") from None


def plain_scalar(value: Any) -> Any:
    """A number or a string in place of an array without axes."""
    if isinstance(value, np.bytes_):  # a member of an npz file that is no array
        return bytes(memoryview(value))
    if isinstance(value, np.ndarray | np.generic) and value.shape == () and value.dtype.kind in "biufU":
        return value.item()
    if isinstance(value, np.ndarray) and value.shape == () and value.dtype.kind == "S":
        return value.item().decode(errors="replace")
    return value
