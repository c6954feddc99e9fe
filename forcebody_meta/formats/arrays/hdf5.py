"""HDF5: each dataset is a field, named by its path, and so is each attribute. Other files are never followed."""

from collections.abc import Collection
from functools import partial
from typing import Any

import h5py
import numpy as np

from forcebody_meta.formats.fields import Fields, plain_rate
from forcebody_meta.formats.recording import PICKLED, Damaged, Description, File

from .npy import dtype_name

_UNIT_KEYS = ("unit", "units")
_RATE_KEYS = ("rate", "sampling_rate", "sample_rate", "sampling_frequency", "fs", "fps")
_DESCRIPTION_KEYS = ("description", "long_name")
_CHANNEL_KEYS = ("channels", "channel_names", "labels", "columns")


def describe(file: File) -> Description:
    with h5py.File(file.location, "r", locking=False) as root:
        return _fields(root).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with h5py.File(file.location, "r", locking=False) as root:
        return _fields(root, names).values(names)


def refuse_other_files(file: File) -> None:
    """For a library that would follow a link, or read a dataset, wherever it leads."""

    def refuse(name: str, link: Any) -> None:
        if isinstance(link, h5py.ExternalLink) or (isinstance(link, h5py.HardLink) and _lies_elsewhere(root[name])):
            found.append(name)

    found: list[str] = []
    with h5py.File(file.location, "r", locking=False) as root:
        root.visititems_links(refuse)
    if found:
        raise Damaged(f"`{found[0]}` keeps its data in another file, which is never followed")


def _lies_elsewhere(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and bool(node.external or node.is_virtual)


def _fields(root: Any, wanted: Collection[str] | None = None) -> Fields:
    fields = Fields()
    owners = {name[:at] for name in wanted or () for at, mark in enumerate(name) if mark == "@"}

    def note(name: str, node: Any) -> None:
        attributes = _attributes(node) if wanted is None or name in owners else {}
        if isinstance(node, h5py.Dataset):
            dtype = "str" if h5py.check_string_dtype(node.dtype) else dtype_name(node.dtype).replace(PICKLED, "vlen")
            shape = tuple(node.shape or ())
            fields.add_unread(name, dtype, shape, partial(_values, root, name), **_stated(attributes, shape))
        for key, value in attributes.items():
            fields.add(f"{name}@{key}", value, "", f"An attribute of `{name}`.", incidental=True)

    root.visititems(note)
    for key, value in _attributes(root).items():
        fields.add(f"@{key}" if key in root else key, value, "", "An attribute of the file.", incidental=True)
    return fields


def _values(root: Any, name: str) -> np.ndarray:
    node = root[name]
    if _lies_elsewhere(node):
        raise Damaged(f"`{name}` keeps its data in another file, which is never followed")
    return np.asarray(node.asstr()[()], dtype=str) if h5py.check_string_dtype(node.dtype) else np.asarray(node[()])


def _attributes(node: Any) -> dict[str, np.ndarray]:
    """Those that are numbers or text. References, such as those of dimension scales, mean nothing outside the file."""
    found = {}
    for key in node.attrs:
        dtype = node.attrs.get_id(key).dtype
        if (h5py.check_string_dtype(dtype) or dtype.kind in "biufc") and node.attrs.get_id(key).shape is not None:
            value = np.asarray(node.attrs[key])
            if h5py.check_string_dtype(dtype):
                value = np.array([_text(item) for item in value.ravel().tolist()], str).reshape(value.shape)
            found[_text(key)] = value
    return found


def _text(value: str | bytes) -> str:
    return (value if isinstance(value, bytes) else value.encode(errors="surrogateescape")).decode(errors="replace")


def _stated(attributes: dict[str, np.ndarray], shape: tuple[int, ...]) -> dict[str, Any]:
    known = {key.lower(): value for key, value in attributes.items()}

    def first(keys: tuple[str, ...], kinds: str, form: tuple[int, ...] = ()) -> Any:
        values = (known[key] for key in keys if key in known)
        return next((value.tolist() for value in values if value.dtype.kind in kinds and value.shape == form), "")

    return {
        "unit": first(_UNIT_KEYS, "U"),
        "description": first(_DESCRIPTION_KEYS, "U"),
        "rate": plain_rate(first(_RATE_KEYS, "iuf") or 0) if shape else None,
        "channels": tuple(first(_CHANNEL_KEYS, "U", shape[1:2])) if len(shape) > 1 else (),
    }
