"""Reads chosen fields from a recording of any format."""

import pickle
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ..findings import CannotRun, Finding, Unreadable
from ..formats.recording import Damaged, File, FileView
from ..formats.registry import FORMATS, array_format


def read_arrays(location: Path, path: str, names: Collection[str], allow_pickle: bool = False) -> dict[str, Any]:
    """Those of the named fields that the file has."""
    try:
        with open(location, "rb") as opened:
            file = File(path, FileView(opened), str(location), allow_pickle)
            return FORMATS[array_format(path) or "pickle"].load().read(file, names)
    except (Damaged, OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
        raise Unreadable(Finding(getattr(error, "code", Damaged.code), f"It cannot be read: {error}.", path)) from None
    except ImportError as error:
        raise CannotRun(f"{path} needs the package `{error.name}`. Install it.") from None


def plain_scalar(value: Any) -> Any:
    """A number or a string in place of an array without axes."""
    if isinstance(value, np.ndarray | np.generic) and value.shape == () and value.dtype.kind in "biufU":
        return value.item()
    if isinstance(value, np.ndarray) and value.shape == () and value.dtype.kind == "S":
        return value.item().decode(errors="replace")
    return value
