"""HDF5: each dataset is a field, named by its path. Links to other files are never followed."""

from collections.abc import Collection
from typing import Any

import h5py
import numpy as np

from .npy import dtype_name
from .recording import PICKLED, Damaged, Description, File


def describe(file: File) -> Description:
    found = {}

    def note(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset):
            dtype = "str" if h5py.check_string_dtype(node.dtype) else dtype_name(node.dtype).replace(PICKLED, "vlen")
            found[name] = dtype, tuple(node.shape or ())

    try:
        with h5py.File(file.location, "r", locking=False) as root:
            root.visititems(note)
    except (OSError, RuntimeError, KeyError, TypeError) as error:
        raise Damaged(str(error)) from None
    return Description(tuple(found), list(found.values()))


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    found = {}

    def take(name: str, node: Any) -> None:
        if name in names and isinstance(node, h5py.Dataset):
            if node.external or node.is_virtual:
                raise Damaged(f"`{name}` keeps its data in another file, which is never followed")
            is_text = h5py.check_string_dtype(node.dtype)
            found[name] = np.asarray(node.asstr()[()], dtype=str) if is_text else np.asarray(node[()])

    with h5py.File(file.location, "r", locking=False) as root:
        root.visititems(take)
    return found
