"""Reads chosen arrays from a file. Nothing is unpickled unless the caller allows it."""

import io
import pickle
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, read_array

from ..findings import CannotRun, Finding, Unreadable
from . import npz
from .layout import SINGLE, array_format
from .npy import PICKLED, Damaged, header_length, parse_header
from .zip_directory import Content, FileView


def read_arrays(location: Path, path: str, names: Collection[str], allow_pickle: bool = False) -> dict[str, Any]:
    """Those of the named fields that the file has."""
    kind = array_format(path)
    try:
        if kind in ("h5", "hdf5"):
            return _from_hdf5(location, names)
        with open(location, "rb") as file:
            if kind == "npz":
                return _from_npz(FileView(file), path, names, allow_pickle)
            if kind == "npy":
                return _unwrapped(_array(file.read(), path, allow_pickle), names)
            _require_consent(path, allow_pickle)
            if kind in ("pt", "pth"):
                import torch

                return _unwrapped(torch.load(file, "cpu", weights_only=False), names)
            return _unwrapped(pickle.load(file), names)
    except (Damaged, OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
        raise Unreadable(Finding(getattr(error, "code", Damaged.code), f"It cannot be read: {error}.", path)) from None
    except ImportError as error:
        raise CannotRun(f"{path} needs the package `{error.name}`. Install it.") from None


def _from_npz(content: Content, path: str, names: Collection[str], allow_pickle: bool) -> dict[str, Any]:
    streams = npz.read_members(content, names)
    return {name: _array(stream, f"`{name}` in {path}", allow_pickle) for name, stream in streams.items()}


def _array(data: bytes, label: str, allow_pickle: bool) -> Any:
    header = parse_header(data[: header_length(data)])
    if header.dtype == PICKLED:
        _require_consent(label, allow_pickle)
        array = read_array(io.BytesIO(data), allow_pickle=True, max_header_size=header.start)
        return _as_numpy(array.item()) if array.shape == () else array
    if len(data) < header.end:
        raise Damaged("it is cut short")
    order: Any = "F" if header.fortran_order else "C"
    view = np.ndarray(header.shape, descr_to_dtype(header.descr), data, header.start, order=order)
    return view.copy(order)  # a view of bytes would be read-only


def _from_hdf5(location: Path, names: Collection[str]) -> dict[str, Any]:
    import h5py

    found = {}

    def take(name: str, node: Any) -> None:
        if name in names and isinstance(node, h5py.Dataset):
            if node.external or node.is_virtual:
                raise Damaged(f"`{name}` keeps its data in another file, which is never followed")
            is_text = h5py.check_string_dtype(node.dtype)
            found[name] = np.asarray(node.asstr()[()], dtype=str) if is_text else np.asarray(node[()])

    with h5py.File(location, "r", locking=False) as file:
        file.visititems(take)
    return found


def _unwrapped(content: Any, names: Collection[str]) -> dict[str, Any]:
    """A pickled dict gives its entries. Anything else is the file's one field, whatever it is called."""
    if isinstance(content, Mapping) and SINGLE not in names:
        return {name: _as_numpy(content[name]) for name in names if name in content}
    return dict.fromkeys(names, _as_numpy(content))


def _as_numpy(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _require_consent(label: str, allow_pickle: bool) -> None:
    if not allow_pickle:
        raise CannotRun(
            f"{label} is pickled, and unpickling runs code from the file. If you trust it, pass allow_pickle=True "
            "(on the command line, --allow-pickle)."
        )


def plain_scalar(value: Any) -> Any:
    """A number or a string in place of an array without axes."""
    if isinstance(value, np.ndarray | np.generic) and value.shape == () and value.dtype.kind in "biufU":
        return value.item()
    if isinstance(value, np.ndarray) and value.shape == () and value.dtype.kind == "S":
        return value.item().decode(errors="replace")
    return value
