"""NetCDF, classic and 4, through netCDF4. It gives the stored numbers, and `Packing` decodes them."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import h5py
import netCDF4
import numpy as np

from forcebody_meta.formats.arrays.hdf5 import refuse_other_files
from forcebody_meta.formats.fields import Fields, header_text
from forcebody_meta.formats.other_formats import lacking_its_header, refuse_other_formats
from forcebody_meta.formats.recording import Description, File, NotSupported, Selection

from .netcdf_classic import require_whole
from .variables import Variable, add_group, add_variable, owners

_CLASSIC = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
_SKIPPED = re.compile(r"variable '(.*)' has unsupported")  # in netCDF4's warning


def describe(file: File) -> Description:
    with _opened(file) as fields:
        return fields.description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _opened(file, owners(names)) as fields:
        return fields.values(names)


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    with _opened(file, [name]) as fields:
        return fields.part(name, selection)


@contextmanager
def _opened(file: File, wanted: Collection[str] | None = None) -> Iterator[Fields]:
    if file.content[:4] in _CLASSIC:
        require_whole(file.content)
    elif h5py.is_hdf5(file.location):
        refuse_other_files(file)
    else:
        refuse_other_formats(file)
        raise lacking_its_header(file, "the header of NetCDF")
    with warnings.catch_warnings(record=True, action="always") as complaints:
        root = netCDF4.Dataset(file.location)
    with root:
        root.set_auto_maskandscale(False)
        root.set_auto_chartostring(False)
        fields = _fields(root, wanted)
        for skipped in filter(None, (_SKIPPED.search(str(complaint.message)) for complaint in complaints)):
            fields.leave_out(f"`{skipped[1]}`, which has a type that NumPy lacks")
        yield fields


def _groups(group: netCDF4.Dataset) -> Iterator[netCDF4.Dataset]:
    yield group
    for inner in group.groups.values():
        yield from _groups(inner)


def _fields(root: netCDF4.Dataset, wanted: Collection[str] | None) -> Fields:
    fields, groups = Fields(), list(_groups(root))
    variables = {f"{g.path}/{name}".lstrip("/"): stored for g in groups for name, stored in g.variables.items()}
    for name, stored in variables.items():
        if wanted is not None and name not in wanted:
            continue
        if isinstance(stored.datatype, netCDF4.VLType) and stored.dtype is not str:
            fields.leave_out(f"`{name}`, whose items differ in length")
        else:
            add_variable(fields, _variable(name, stored, _attributes(fields, name, stored)), variables)
    for group in groups:
        name = group.path.lstrip("/")
        add_group(fields, name, _attributes(fields, name, group), variables)
    return fields


def _attributes(fields: Fields, name: str, owner: netCDF4.Dataset | netCDF4.Variable) -> dict[str, Any]:
    attributes = {}
    for key in owner.ncattrs():
        try:
            attributes[key] = _decoded(owner.getncattr(key, encoding="latin-1"))
        except KeyError:  # how netCDF4 refuses a type
            fields.leave_out(f"the attribute `{name}@{key}`")
    return attributes


def _decoded(value: Any) -> Any:
    """As UTF-8, netCDF4 would replace the degree sign of an older file."""
    if isinstance(value, list):
        return list(map(_decoded, value))
    return header_text(value.encode("latin-1")) if isinstance(value, str) else value


def _variable(name: str, stored: netCDF4.Variable, attributes: dict[str, Any]) -> Variable:
    dtype, dimensions, shape = np.dtype(stored.dtype), stored.dimensions, stored.shape
    load = partial(_values, stored)
    if dtype.kind == "S":  # characters, of which the last axis makes words
        dtype, dimensions, shape, load = np.dtype(str), dimensions[:-1], shape[:-1], partial(_words, stored)
    labels = getattr(stored.datatype, "enum_dict", {})
    meanings = ", ".join(f"{number} is {label}" for label, number in sorted(labels.items(), key=lambda pair: pair[1]))
    # What was never written has the type's default fill. Other integers keep it, as they may use their whole range.
    has_default_fill = dtype.kind == "f" or ("scale_factor" in attributes and dtype.itemsize > 1)
    is_unsigned = str(attributes.get("_Unsigned")).lower() == "true"
    fill = netCDF4.default_fillvals.get(dtype.str[1:]) if has_default_fill and not is_unsigned else None
    return Variable(
        name=name,
        dimensions=dimensions,
        shape=shape,
        dtype=dtype,
        attributes=attributes,
        load=load,
        meanings=meanings and f"{meanings}.",
        implied_fill=fill,
    )


def _values(stored: netCDF4.Variable, selection: Any) -> np.ndarray:
    try:
        return stored[selection]
    except RuntimeError as error:
        if "undefined filter" in str(error):
            raise NotSupported(f"`{stored.name}` is compressed by a plugin that netCDF4 lacks") from None
        raise


def _words(stored: netCDF4.Variable, selection: Any) -> np.ndarray:
    characters = np.ascontiguousarray(_values(stored, selection))
    if not characters.size:
        return np.zeros(characters.shape[:-1], "S1")
    return characters.view(f"S{characters.shape[-1]}")[..., 0]
