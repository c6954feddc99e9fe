"""Zarr 2 and 3, through zarr. A store is one recording: its root document, with all else as companions.

Describing reads only documents. To read values, the guarded process gets just the chunks that `narrowed` picks.
"""

import base64
import bisect
import itertools
import json
import math
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import zarr
from numcodecs.registry import codec_registry
from zarr.storage import LocalStore, MemoryStore, StorePath

from forcebody_meta.core.text import counted, listing
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import SINGLE, Damaged, Description, File, NotSupported, Selection

from .variables import DATES, Variable, add_group, add_variable, owners
from .zarr_paths import DOCUMENTS, NODES

_V2_DIMENSIONS = "_ARRAY_DIMENSIONS"  # the attribute in which xarray and GDAL name them
_PATH = attrgetter("path")


def needs_guard(file: File) -> bool:
    return False


def describe(file: File) -> Description:
    store = _Store(file)
    fields, arrays = _fields(store, store.node_names())
    _examine_chunks(fields, store, arrays)
    return fields.description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    store = _Store(file)
    return _fields(store, store.node_names(), owners(names))[0].values(names)


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    store = _Store(file)
    return _fields(store, [store.node_of(name)])[0].part(name, selection)


def narrowed(file: File, wanted: str | Collection[str], selection: Selection | None = None) -> File:
    """With only the companions that `read` or `read_part` needs for these arguments."""
    store = _Store(file)
    if isinstance(wanted, str):
        array = _Array(store.node(store.node_of(wanted)))
        keys = [*(array.node.prefix + name for name in DOCUMENTS), *array.keys_for(selection)]
    else:
        keys, names = [key for key in store.files() if key.rpartition("/")[2] in DOCUMENTS], owners(wanted)
        for array in _fields(store, store.node_names(), names)[1]:
            name = array.variable.name
            if name + DATES in wanted or (name in wanted and not array.variable.is_lazy):
                keys += array.stored_keys
    parts = (store.file(key) for key in dict.fromkeys(keys))
    return file._replace(companions=sorted((part for part in parts if part and part is not file), key=_PATH))


class _Store:
    """Its files by their keys, which are their paths below its folder."""

    def __init__(self, root: File) -> None:
        self.root, self.folder = root, root.path.removesuffix(root.name)
        if root.name not in NODES:
            raise NotSupported(f"a Zarr store is named by its {listing(NODES)}, and this is none of them")
        self.node_documents = NODES[:1] if root.name == NODES[0] else NODES[1:]

    def _place(self, key: str) -> int:
        return bisect.bisect_left(self.root.companions, self.folder + key, key=_PATH)

    def file(self, key: str) -> File | None:
        if key == self.root.name:
            return self.root
        at, parts = self._place(key), self.root.companions
        return parts[at] if at < len(parts) and parts[at].path == self.folder + key else None

    def files(self, prefix: str = "") -> dict[str, File]:
        places = range(self._place(prefix), self._place(prefix + "\U0010ffff"))
        return {part.path.removeprefix(self.folder): part for part in map(self.root.companions.__getitem__, places)}

    def node_names(self) -> list[str]:
        """Consolidated metadata is passed over: it is a copy, and may be stale."""
        steps = (key.rpartition("/") for key in self.files())
        return list(dict.fromkeys(["", *(folder for folder, _, name in steps if name in self.node_documents)]))

    def document(self, key: str) -> dict[str, Any]:
        if not (file := self.file(key)):
            return {}
        try:
            document = json.loads(file.content[:])
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise Damaged(f"its `{key}` is no JSON object")
        return document

    def node(self, name: str) -> "_Node":
        prefix = name and f"{name}/"
        if self.root.name == NODES[0]:
            document = self.document(prefix + NODES[0])
            attributes = document.get("attributes") or {}
        else:
            document, attributes = self.document(f"{prefix}.zarray"), self.document(f"{prefix}.zattrs")
        if not isinstance(attributes, dict):
            raise Damaged(f"the attributes of `{name or '/'}` are no JSON object")
        return _Node(self, name, document, attributes)

    def node_of(self, field: str) -> str:
        return "" if self.node("").is_array else field


@dataclass
class _Node:
    store: _Store
    name: str  # blank for the root
    document: dict[str, Any]
    attributes: dict[str, Any]

    @property
    def prefix(self) -> str:
        return self.name and f"{self.name}/"

    @property
    def is_array(self) -> bool:
        return "shape" in self.document or self.document.get("node_type") == "array"

    @property
    def field(self) -> str:
        return self.name or SINGLE


class _Array:
    def __init__(self, node: _Node) -> None:
        """Raises NotSupported, with a phrase that names it."""
        self.node = node
        codecs = json.dumps([node.document.get(key) for key in ("codecs", "filters", "compressor")])
        if "pickle" in codecs.lower():
            raise NotSupported(f"`{node.field}`, which is pickled")
        for codec in re.findall(r'"numcodecs\.(\w+)"', codecs):  # zarr would look for it only on reading
            if codec not in codec_registry:
                raise NotSupported(f"`{node.field}`, which needs the codec {codec}")
        self._unbound = self._opened(MemoryStore())
        if self._unbound.dtype.hasobject and self._unbound.dtype.kind != "T":
            raise NotSupported(f"`{node.field}`, whose items are objects")
        self.chunk_shape: tuple[int, ...] = self._unbound.shards or self._unbound.chunks
        if 0 in self.chunk_shape and self._unbound.size:
            raise Damaged(f"the chunks of `{node.field}` have no size")
        self.grid = [-(-size // max(step, 1)) for size, step in zip(self._unbound.shape, self.chunk_shape, strict=True)]

    def _opened(self, store: Any) -> zarr.Array:
        """From the document that has been vetted."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return zarr.Array.from_dict(StorePath(store), self.node.document)
        except Exception as error:  # zarr has no list of what it raises for a codec or a type that it lacks
            why = " ".join(str(error).split()).rstrip(".")[:100]
            raise NotSupported(f"`{self.node.field}`, which zarr cannot open ({why})") from None

    def _key(self, place: Iterable[int]) -> str:
        return self.node.prefix + self._unbound.metadata.encode_chunk_key(tuple(place))

    def keys_for(self, selection: Any) -> Iterator[str]:
        indices = (np.arange(p.start, p.stop, p.step) if isinstance(p, slice) else p for p in selection)
        places = (np.unique(own // step).tolist() for own, step in zip(indices, self.chunk_shape, strict=True))
        return map(self._key, itertools.product(*places))

    @cached_property
    def stored_keys(self) -> list[str]:
        """Of the chunks that are there."""

        def is_chunk(key: str) -> bool:
            place = [int(number) for number in re.findall(r"\d+", key.removeprefix(self.node.prefix))][: len(self.grid)]
            is_inside = len(place) == len(self.grid) and all(map(int.__lt__, place, self.grid))
            return is_inside and self._key(place) == key

        return list(filter(is_chunk, self.node.store.files(self.node.prefix)))

    def _values(self, selection: Any) -> np.ndarray:
        folder = os.path.join(os.path.dirname(self.node.store.root.location), self.node.name)
        array = self._opened(LocalStore(folder, read_only=True))
        try:
            return array[...] if selection is ... else array.get_orthogonal_selection(selection)
        except (ValueError, RuntimeError, EOFError) as error:
            raise Damaged(f"a chunk of `{self.node.field}` is cut short or corrupt ({error})") from None

    @cached_property
    def variable(self) -> Variable:
        attributes, dtype, shape = dict(self.node.attributes), self._unbound.dtype, self._unbound.shape
        of_version_2 = attributes.pop(_V2_DIMENSIONS, None)
        names = self.node.document.get("dimension_names") or of_version_2
        is_named = isinstance(names, list) and len(names) == len(shape)
        if isinstance(packed := attributes.get("_FillValue"), str) and re.fullmatch(r"[\w+/]{11}=", packed, re.ASCII):
            attributes["_FillValue"] = np.frombuffer(base64.urlsafe_b64decode(packed), "<f8")[
                0
            ]  # xarray's way with floats
        fill, note = None, ""
        if self.node.document.get("zarr_format") == 2 and is_named and dtype.kind in "iuf":
            # There xarray keeps `_FillValue` as the store's fill. But 0 is also zarr's default, and mostly a value.
            fill = self._unbound.metadata.fill_value
            if fill == 0 and "scale_factor" not in attributes:
                fill, note = None, "0 is the store's fill value, and may mark a gap."
        return Variable(
            name=self.node.field,
            dimensions=tuple(str(name or "") for name in names) if names and is_named else ("",) * len(shape),
            shape=shape,
            dtype=np.dtype(str) if dtype.kind in "STU" else dtype,
            attributes=attributes,
            load=self._values,
            note=note,
            implied_fill=fill,
        )

    def absence(self) -> str:
        """Blank if every chunk is there. A projection is a variable only for the sake of its attributes."""
        total = math.prod(self.grid)
        if len(self.stored_keys) == total or not {"grid_mapping_name", "crs_wkt"}.isdisjoint(self.node.attributes):
            return ""
        present = set(self.stored_keys)
        keys = map(self._key, itertools.product(*(range(min(size, len(present) + 1)) for size in self.grid)))
        first = next(key for key in keys if key not in present)
        return f"{total - len(present):,} of {total:,} in `{self.node.field}`, such as `{first}`"


def _fields(store: _Store, names: list[str], wanted: Collection[str] | None = None) -> tuple[Fields, list[_Array]]:
    fields, arrays, nodes = Fields(), [], list(map(store.node, names))
    taken = {node.field for node in nodes if node.is_array}
    for node in nodes:
        if node.is_array and (wanted is None or node.field in wanted):
            try:
                arrays.append(_Array(node))
            except NotSupported as part:
                fields.leave_out(str(part))
            else:
                add_variable(fields, arrays[-1].variable, taken)
    for node in nodes:
        if not node.is_array:
            add_group(fields, node.name, node.attributes, taken)
    return fields, arrays


def _examine_chunks(fields: Fields, store: _Store, arrays: list[_Array]) -> None:
    """zarr gives the fill value for a chunk that is not there, and leaves out chunks that have only that value."""
    files, used = store.files(), {key for array in arrays for key in array.stored_keys}
    if empty := sorted(key for key in used if not len(files[key].content)):
        raise Damaged(f"its chunk `{empty[0]}` is empty")
    if absences := list(filter(None, (array.absence() for array in arrays))):
        fields.doubts.append(
            f"Chunks are absent, and read as the fill value: {listing(absences)}. Either they had only that value, "
            "and were never written, or they have been lost."
        )
    opened = {array.node.name for array in arrays}
    unread = tuple(node.prefix for node in map(store.node, set(store.node_names()) - opened) if node.is_array)
    strays = [k for k in files if k not in used and k.rpartition("/")[2] not in DOCUMENTS and not k.startswith(unread)]
    if strays:
        fields.doubts.append(
            f"No array has {counted(len(strays), 'file')} such as `{strays[0]}` as a chunk. An array's metadata may "
            "have been lost, or the array made smaller."
        )
