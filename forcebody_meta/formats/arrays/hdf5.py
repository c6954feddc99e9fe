"""HDF5: each dataset is a field, named by its path, and so is each attribute. Other files are never followed."""

import posixpath
from collections.abc import Collection
from functools import partial
from typing import Any, TypeAlias

import h5py
import numpy as np

from forcebody_meta.formats.fields import Fields, header_text, plain_rate
from forcebody_meta.formats.other_formats import refuse_other_formats
from forcebody_meta.formats.packing import Packing, applied_cf_attributes, unclear_cf_scale
from forcebody_meta.formats.recording import PICKLED, Description, File, NotSupported

from .npy import dtype_name

_UNIT_KEYS = ("unit", "units")
_RATE_KEYS = ("rate", "sampling_rate", "sample_rate", "sampling_frequency", "fs", "fps")
_DESCRIPTION_KEYS = ("description", "long_name")
_CHANNEL_KEYS = ("channels", "channel_names", "labels", "columns")
_NWB_ATTRIBUTES = ("conversion", "offset")
# These suggest packed integers, and no convention says how they apply.
_UNCLEAR_SCALES = ("scale", "scalefactor", "scaling_factor", "slope", "gain", "lsb", "offset", "intercept")
_SCALES_OF_AXES, _USERS_OF_SCALE = "DIMENSION_LIST", "REFERENCE_LIST"  # the same ties, from either end
_MOST_LINK_STEPS = 16  # as in the HDF5 library

Node: TypeAlias = h5py.Group | h5py.Dataset | h5py.Datatype
Attributes = dict[str, np.ndarray]


def describe(file: File) -> Description:
    refuse_other_formats(file)
    with _opened(file) as root:
        return _fields(root).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    refuse_other_formats(file)
    with _opened(file) as root:
        return _fields(root, names).values(names)


def refuse_other_files(file: File) -> None:
    """For a reader that would follow a link, or read a dataset, wherever it leads."""
    with _opened(file) as root:
        for name, link in _links(root).items():
            if isinstance(link, h5py.ExternalLink) or (isinstance(link, h5py.HardLink) and _lies_elsewhere(root[name])):
                raise NotSupported(f"`{name}` keeps its data in another file, which is never followed")


def _opened(file: File) -> h5py.File:
    return h5py.File(file.location or file.stream(), "r", locking=False)


def _links(root: h5py.File) -> dict[str, Any]:
    links: dict[str, Any] = {}
    root.visititems_links(links.__setitem__)
    return links


def _lies_elsewhere(node: Node) -> bool:
    return isinstance(node, h5py.Dataset) and bool(node.external or node.is_virtual)


def _fields(root: h5py.File, wanted: Collection[str] | None = None) -> Fields:
    fields = Fields()
    needed = {*(wanted or ()), *(name[:at] for name in wanted or () for at, mark in enumerate(name) if mark == "@")}
    first_names = {root["/"].id: ""}
    links, soft_links = _links(root), []
    for name, link in links.items():
        if not isinstance(link, h5py.HardLink):
            soft_links.append(name)
        elif (node := root[name]).id in first_names:
            _add_alias(fields, name, node, first_names[node.id])
        else:
            first_names[node.id] = name
            if wanted is None or name in needed:
                _add_node(fields, name, node)
    for name in soft_links:
        if (target := _target(root, name)) is None:
            fields.leave_out(f"the link `{name}`, which leads to nothing in this file")
        else:
            _add_alias(fields, name, target, first_names[target.id])
    for key, value in _attributes(fields, "", root).items():
        fields.add(f"@{key}" if key in links else key, value, "", "An attribute of the file.", incidental=True)
    return fields


def _target(root: h5py.File, path: str) -> Node | None:
    """Step by step, because h5py would open another file that lies on the way."""
    node, parts, steps = root["/"], path.split("/"), 0
    while parts:
        part, *parts = parts
        if part in ("", "."):
            continue
        link = node.get(part, getlink=True) if isinstance(node, h5py.Group) else None
        if isinstance(link, h5py.HardLink):
            node = node[part]
        elif isinstance(link, h5py.SoftLink) and (steps := steps + 1) <= _MOST_LINK_STEPS:
            node = root["/"] if posixpath.isabs(link.path) else node
            parts = [*link.path.split("/"), *parts]
        else:
            return None
    return node


def _add_alias(fields: Fields, name: str, node: Node, first_name: str) -> None:
    if not isinstance(node, h5py.Dataset):
        fields.add(name, f"/{first_name}", "", "A link, as the path of the group that it leads to.", incidental=True)
    elif not _obstacle(node):
        attributes = _attributes(Fields(), name, node)
        _add_dataset(fields, name, node, attributes, description=f"A link to `{first_name}`.", incidental=True)


def _add_node(fields: Fields, name: str, node: Node) -> None:
    attributes = _attributes(fields, name, node)
    applied: Collection[str] = ()
    if isinstance(node, h5py.Dataset):
        if obstacle := _obstacle(node):
            fields.leave_out(f"`{name}`, which {obstacle}")
        else:
            _add_dataset(fields, name, node, attributes)
            applied = _packing(node, attributes)[1] if attributes else ()
    for key, value in attributes.items():
        what = f"An attribute of `{name}`, already applied to it." if key in applied else f"An attribute of `{name}`."
        fields.add(f"{name}@{key}", value, "", what, incidental=True)


def _obstacle(dataset: h5py.Dataset) -> str:
    """Why its values cannot be given; blank if they can."""
    if _lies_elsewhere(dataset):
        return "keeps its data in another file"
    if dataset.shape is None:
        return "has no shape"
    try:
        if _has_references(dataset.dtype):
            return "holds references"
    except (TypeError, ValueError):
        return "has a type that NumPy lacks"
    if not dataset.chunks:  # and so no filters
        return ""
    pipeline = dataset.id.get_create_plist()
    filters = (pipeline.get_filter(index)[0] for index in range(pipeline.get_nfilters()))
    lacking = next((number for number in filters if not h5py.h5z.filter_avail(number)), None)
    return "" if lacking is None else f"is compressed by the HDF5 plugin {lacking}"


def _has_references(dtype: np.dtype) -> bool:
    if dtype.names:
        return any(_has_references(dtype[member]) for member in dtype.names)
    return h5py.check_ref_dtype(dtype.base) is not None


def _add_dataset(fields: Fields, name: str, dataset: h5py.Dataset, attributes: Attributes, **overrides: Any) -> None:
    dtype, shape = dataset.dtype.base, (*dataset.shape, *dataset.dtype.shape)
    stated = _stated(attributes, shape)
    if labels := h5py.check_enum_dtype(dtype):
        meanings = ", ".join(f"{number} is {label}" for label, number in sorted(labels.items(), key=lambda p: p[1]))
        stated["description"] = f"{stated['description']} {meanings}.".lstrip()
        stated["meanings"] = f"{meanings}."
    stated |= overrides
    load = partial(_values, dataset)
    if dtype.kind not in "iuf":
        described = "str" if h5py.check_string_dtype(dtype) else dtype_name(dtype).replace(PICKLED, "vlen")
        fields.add_unread(name, described, shape, load, **stated)
        return
    packing, applied = _packing(dataset, attributes)
    unclear = [key for key in attributes if key.lower() in _UNCLEAR_SCALES and key not in applied]
    if (dtype.kind != "f" and not packing.is_scaled and unclear) or _has_channel_scales(dataset, attributes):
        stated["unit"] = ""  # it is that of the unpacked values
    if unclear_cf_scale(attributes):
        fields.leave_out(f"the unpacked values of `{name}`, whose scale or offset is not one number")
        stated["unit"] = ""
    fields.add_packed(name, dtype, shape, load, packing, **stated)


def _packing(dataset: h5py.Dataset, attributes: Attributes) -> tuple[Packing, Collection[str]]:
    """By the conventions of CF or of Neurodata Without Borders, with the attributes that it applies."""
    if dataset.dtype.base.kind not in "iuf" or _has_channel_scales(dataset, attributes):
        return Packing(), ()
    scale, offset = (_first(attributes, (key,), "iuf") for key in _NWB_ATTRIBUTES)
    if scale and "unit" in attributes:
        return Packing(scale=scale, offset=offset or 0), _NWB_ATTRIBUTES
    return Packing.from_cf(attributes), applied_cf_attributes(attributes)


def _has_channel_scales(dataset: h5py.Dataset, attributes: Attributes) -> bool:
    return "conversion" in attributes and "channel_conversion" in set(dataset.parent)


def _values(dataset: h5py.Dataset) -> np.ndarray:
    values = np.asarray(dataset[()])
    return _texts(values) if h5py.check_string_dtype(dataset.dtype.base) else values


def _attributes(fields: Fields, name: str, node: Node) -> Attributes:
    """Those that are numbers or text. Others are named to `fields` as left out."""
    attributes = {}
    for key in node.attrs:
        stored = node.attrs.get_id(key)
        if key == _USERS_OF_SCALE and stored.dtype.names:
            continue
        if stored.shape is None:
            attributes[_text(key)] = np.array("") if h5py.check_string_dtype(stored.dtype) else np.zeros(0)
        elif key == _SCALES_OF_AXES and (scales := _scale_paths(node)):
            attributes[key] = np.array(scales)
        elif h5py.check_string_dtype(stored.dtype.base):
            attributes[_text(key)] = _texts(np.asarray(node.attrs[key]))
        elif stored.dtype.base.kind in "biufc":
            attributes[_text(key)] = np.asarray(node.attrs[key])
        else:
            fields.leave_out(f"the attribute `{name}@{_text(key)}`")
    return attributes


def _scale_paths(node: Node) -> list[str]:
    """For each axis, the paths of its dimension scales. Empty if they are not all in the file."""
    try:
        return [", ".join(node.file[scale].name for scale in axis) for axis in node.attrs[_SCALES_OF_AXES]]
    except (KeyError, ValueError, TypeError, OSError):
        return []


def _texts(values: np.ndarray) -> np.ndarray:
    """Most writers declare ASCII, whatever they write."""
    return np.array([_text(item) for item in values.ravel().tolist()], str).reshape(values.shape)


def _text(value: str | bytes) -> str:
    return header_text(value if isinstance(value, bytes) else value.encode(errors="surrogateescape"))


def _first(attributes: Attributes, keys: tuple[str, ...], kinds: str) -> Any:
    """The first that is one value of these dtype kinds, or else blank."""
    values = (attributes[key] for key in keys if key in attributes)
    return next((value.item() for value in values if value.dtype.kind in kinds and value.size == 1), "")


def _stated(attributes: Attributes, shape: tuple[int, ...]) -> dict[str, Any]:
    known = {key.lower(): value for key, value in attributes.items()}
    lists = (known[key] for key in _CHANNEL_KEYS if key in known and len(shape) > 1)
    return {
        "unit": _first(known, _UNIT_KEYS, "U"),
        "description": _first(known, _DESCRIPTION_KEYS, "U"),
        "rate": plain_rate(_first(known, _RATE_KEYS, "iuf") or 0) if shape else None,
        "channels": next((tuple(n.tolist()) for n in lists if n.dtype.kind == "U" and n.shape == shape[1:2]), ()),
    }
