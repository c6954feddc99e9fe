"""What an array file holds, as plain data that is cheap to compare, send and cache."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from . import npz
from .npy import PICKLED, Damaged, dtype_name, header_length, parse_header
from .zip_directory import Content

SINGLE = "array"  # the field name of a file that holds one unnamed thing

Described = tuple[
    Sequence[str], Sequence[tuple]
]  # the fields' names, and for each a tuple that starts with dtype and shape


class Layout(NamedTuple):
    """Files of one kind differ in `sizes` but share `outline`, so the long part is stored once."""

    outline: str  # JSON: name, dtype and number of axes of each field
    sizes: tuple[int, ...]  # of every axis, in that order

    def fields(self) -> Iterator[tuple[str, str, tuple[int, ...]]]:
        at = 0
        for name, dtype, axes in parse_outline(self.outline):
            yield name, dtype, self.sizes[at : at + axes]
            at += axes


@functools.lru_cache(maxsize=256)
def parse_outline(outline: str) -> list[tuple[str, str, int]]:
    return [(name, dtype, axes) for name, dtype, axes in json.loads(outline)]


@functools.lru_cache(maxsize=256)
def _outline(names: Sequence[str], dtypes: tuple[str, ...], axes: tuple[int, ...]) -> str:
    if len(set(names)) < len(names):
        raise Damaged("two of its members have one name")
    return json.dumps(list(zip(names, dtypes, axes, strict=True)))


def _of_npz(content: Content, location: str) -> Described:
    return npz.headers(content)


def _of_npy(content: Content, location: str) -> Described:
    header = parse_header(content[: header_length(content[:12])])
    if len(content) < header.end:
        raise Damaged(f"it is cut short: its shape needs {header.end:,} bytes, and it has {len(content):,}")
    return (SINGLE,), [header]


def _of_hdf5(content: Content, location: str) -> Described:
    try:
        import h5py
    except ImportError:
        raise Damaged("reading HDF5 needs forcebody-meta's `hdf5` extra") from None
    found = {}

    def note(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset):
            dtype = "str" if h5py.check_string_dtype(node.dtype) else dtype_name(node.dtype).replace(PICKLED, "vlen")
            found[name] = dtype, tuple(node.shape or ())

    try:
        with h5py.File(location, "r", locking=False) as file:
            file.visititems(note)  # follows no link to another file
    except (OSError, RuntimeError, KeyError, TypeError) as error:
        raise Damaged(str(error)) from None
    return tuple(found), list(found.values())


def _of_pickle(content: Content, location: str) -> Described:
    if not len(content):
        raise Damaged("it is empty")
    return (SINGLE,), [(PICKLED, ())]


_DESCRIBERS: dict[str, Callable[[Content, str], Described]] = {
    "npz": _of_npz,
    "npy": _of_npy,
    "h5": _of_hdf5,
    "hdf5": _of_hdf5,
    **dict.fromkeys(["pkl", "pickle", "pth", "pt"], _of_pickle),
}


def array_format(path: str) -> str | None:
    extension = path.rpartition(".")[2].lower()
    return extension if "." in path and extension in _DESCRIBERS else None


def read_layout(kind: str, content: Content, location: str) -> Layout:
    names, described = _DESCRIBERS[kind](content, location)
    shapes = list(map(itemgetter(1), described))
    outline = _outline(names, tuple(map(itemgetter(0), described)), tuple(map(len, shapes)))
    return Layout(outline, tuple(chain.from_iterable(shapes)))
