"""MATLAB files of any version, through pymatreader. A struct's members are fields with dotted names."""

from collections.abc import Collection
from typing import Any

import h5py
import numpy as np
import pymatreader

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import Description, File

from .hdf5 import refuse_other_files


def describe(file: File) -> Description:
    return _fields(file, None).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file, sorted({name.partition(".")[0] for name in names})).values(names)


def _fields(file: File, variables: list[str] | None) -> Fields:
    if h5py.is_hdf5(file.location):  # version 7.3
        refuse_other_files(file)
    fields = Fields()
    for name, value in sorted(pymatreader.read_mat(file.location, variables).items()):
        if not name.startswith(("__", "#")):
            _add(fields, name, value)
    return fields


def _add(fields: Fields, name: str, value: Any) -> None:
    if isinstance(value, dict):
        for key in sorted(value):
            _add(fields, f"{name}.{key}", value[key])
    elif hasattr(value, "toarray"):  # sparse
        fields.add_unread(name, value.dtype, value.shape, value.toarray)
    elif isinstance(value, list) and not _is_block(value):
        for index, item in enumerate(value):
            _add(fields, f"{name}.{index}", item)
    elif (array := np.asarray(value)).dtype.hasobject:
        fields.doubts.append(f"`{name}` is a MATLAB object, such as a table or a string, and is left out.")
    else:
        fields.add(name, array)


def _is_block(items: list) -> bool:
    """Whether a cell array, or one member across a struct array, is all text or all numbers of one shape."""
    forms = set()
    for item in items:
        if not isinstance(item, str | int | float | complex | np.ndarray | np.generic):
            if not (isinstance(item, list) and _is_block(item)):
                return False
        array = np.asarray(item)
        forms.add((array.dtype.kind in "US", array.dtype.hasobject, array.shape))
    return len(forms) <= 1
