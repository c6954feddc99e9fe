"""MATLAB files of any version. A struct's members are fields with dotted names, and each value has MATLAB's class.

Versions 4 to 7 are read through SciPy and 7.3 through h5py, into one kind of tree, so they give the same fields.
"""

import warnings
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import h5py
import numpy as np
import scipy.io
import scipy.sparse
from scipy.io.matlab import MatlabFunction, MatlabOpaque, matfile_version, varmats_from_mat

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.recording import Description, File, NotSupported

from .hdf5 import refuse_other_files

_NUMBER_CLASSES = {"double": "f8", "single": "f4", "logical": "?"} | {
    f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_UNNAMED = "None"  # what SciPy calls every variable that is an object
_LARGEST_EXACT_INTEGER = 2**53
_HEADER_BYTES = 128


class _Object(NamedTuple):
    """What only MATLAB can decode, such as a table, a string or a datetime."""

    kind: str


def describe(file: File) -> Description:
    return _fields(file, None).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file, sorted({name.partition(".")[0] for name in names})).values(names)


def _fields(file: File, variables: list[str] | None) -> Fields:
    fields = Fields()
    leaves = _leaves_73(file, variables) if h5py.is_hdf5(file.location) else _leaves_5(file, variables)
    for name, value in leaves.items():
        if isinstance(value, _Object):
            fields.leave_out(f"the MATLAB {value.kind} `{name}`")
        elif scipy.sparse.issparse(value):
            fields.add_unread(name, value.dtype, value.shape, value.toarray)
        else:
            fields.add(name, value)
    return fields


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """In the tree a struct is a dict, and a cell array is nested lists."""
    if isinstance(value, dict):
        for key in sorted(value):
            yield from _leaves(value[key], f"{name}.{key}" if name else key)
    elif isinstance(value, list) and not _is_block(value):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{name}.{index}")
    else:
        yield name, np.asarray(value) if isinstance(value, list) else value


def _is_block(items: list) -> bool:
    """Whether a cell array, or one member across a struct array, is all text or all numbers of one shape."""
    if not all(isinstance(item, np.ndarray) or (isinstance(item, list) and _is_block(item)) for item in items):
        return False
    arrays = [np.asarray(item) for item in items]
    if len({(array.dtype.kind == "U", array.shape) for array in arrays}) > 1:
        return False
    is_mixed = len({array.dtype for array in arrays}) > 1
    return not is_mixed or not any(a.dtype.kind in "iu" and (abs(a) > _LARGEST_EXACT_INTEGER).any() for a in arrays)


def _cells(cells: np.ndarray, convert: Callable[[Any], Any]) -> Any:
    """Row by row, without axes of size 1. A lone cell gives its content."""

    def nested(items: Any, depth: int) -> Any:
        return [nested(item, depth - 1) for item in items] if depth else convert(items)

    if not cells.size:
        return _squeezed(np.zeros(cells.shape))
    squeezed = cells.squeeze()
    return nested(squeezed if squeezed.ndim else squeezed[()], squeezed.ndim)


def _squeezed(array: np.ndarray) -> np.ndarray:
    """`[]` is 0 by 0, and stands for no items, so it has one axis like the vectors that it stands among."""
    if not array.size and array.dtype.kind == "U":
        return np.array("")
    return array.reshape(0) if array.shape == (0, 0) else array.squeeze()


def _lines(codes: np.ndarray, dtype: str, encoding: str) -> np.ndarray:
    """Text runs along the second axis, however many there are."""
    letters = np.moveaxis(codes, 1, -1).astype(dtype)
    lines = [row.tobytes().decode(encoding, "replace") for row in letters.reshape(-1, letters.shape[-1])]
    return _squeezed(np.array(lines).reshape(letters.shape[:-1]))


def _leaves_5(file: File, variables: list[str] | None) -> dict[str, Any]:
    start = file.content[:_HEADER_BYTES]
    is_version_4 = b"\0" in start[:4] and any(start)  # which has no header
    if not (is_version_4 or start.startswith(b"MATLAB") or start.endswith((b"IM", b"MI"))):
        raise lacking_its_header(file, "the header of a binary MATLAB file")  # FSL and Octave write text
    options: dict[str, Any] = {"variable_names": variables}
    if matfile_version(file.stream())[0]:  # else SciPy keeps only the low byte of each character
        options["uint16_codec"] = "utf-16-le" if start.endswith(b"IM") else "utf-16-be"

    def load(as_classes: bool) -> dict[str, Any]:
        try:
            loaded = scipy.io.loadmat(file.stream(), mat_dtype=as_classes, **options)
        except TypeError as error:
            if "buffer is too small" in str(error):  # MATLAB counts such a character as two, and SciPy as one
                raise NotSupported("text beyond U+FFFF, such as emoji, is supported only in version 7.3") from None
            raise
        return dict(_leaves({name: _tree_5(value) for name, value in loaded.items() if not name.startswith("__")}))

    # MATLAB stores whole doubles as small integers. SciPy's way back to the class drops imaginary parts.
    with warnings.catch_warnings(record=True, action="always") as caught:
        leaves = load(as_classes=True)
    if any(issubclass(warning.category, np.exceptions.ComplexWarning) for warning in caught or ()):
        leaves |= {name: value for name, value in load(as_classes=False).items() if np.iscomplexobj(value)}
    if isinstance(leaves.get(_UNNAMED), _Object):
        del leaves[_UNNAMED]
        leaves |= _named_objects(file)
    return leaves


def _tree_5(value: Any) -> Any:
    if isinstance(value, MatlabFunction):
        return _Object("function handle")
    if isinstance(value, MatlabOpaque):
        return _Object(_opaque_text(value, "s2" if "s2" in value.dtype.names else "_Class"))
    if scipy.sparse.issparse(value):
        return value
    if value is None:  # a struct without members
        return {}
    array = np.asarray(value)
    if array.dtype.names:
        return {member: _cells(array[member], _tree_5) for member in array.dtype.names}
    if array.dtype.kind == "U" and array.ndim > 1 and array.size:  # SciPy joins letters along the last axis
        letters = np.ascontiguousarray(array).view("U1").reshape(*array.shape, -1)
        return _lines(letters.view("u4"), "<u4", "utf-32-le")
    return _cells(array, _tree_5) if array.dtype.hasobject else _squeezed(array)


def _opaque_text(value: Any, member: str) -> str:
    text = value[member][0]
    return text.decode(errors="replace") if isinstance(text, bytes) else str(text)


def _named_objects(file: File) -> dict[str, _Object]:
    """Each object overwrites the last in what SciPy loads, so they are loaded one at a time."""
    streams = (stream for name, stream in varmats_from_mat(file.stream()) if name == _UNNAMED)
    objects = (scipy.io.loadmat(stream)[_UNNAMED] for stream in streams)
    return {_opaque_text(value, "s0"): _tree_5(value) for value in objects}


def _leaves_73(file: File, variables: list[str] | None) -> dict[str, Any]:
    refuse_other_files(file)
    with h5py.File(file.location, "r", locking=False) as root:
        names = [name for name in root if not name.startswith("#") and (variables is None or name in variables)]
        return dict(_leaves({name: _tree_73(root[name]) for name in names}))


def _tree_73(node: h5py.Group | h5py.Dataset) -> Any:
    """HDF5 has the axes in the reverse of MATLAB's order."""
    stated = node.attrs.get("MATLAB_class", "")
    kind = stated.decode(errors="replace") if isinstance(stated, bytes) else str(stated)
    is_old_object = isinstance(node, h5py.Group) and np.array_equal(node.attrs.get("MATLAB_object_decode"), 2)
    if kind not in (*_NUMBER_CLASSES, "char", "cell", "struct", "canonical empty", "") and not is_old_object:
        return _Object(kind.replace("_", " "))
    if "MATLAB_sparse" in node.attrs:
        values = _numbers_73(node["data"][()] if "data" in node else np.zeros(0), kind)
        rows = node["ir"][()] if "ir" in node else np.zeros(0, int)
        starts = node["jc"][()]
        matrix = scipy.sparse.csc_array((values, rows, starts), (int(node.attrs["MATLAB_sparse"]), len(starts) - 1))
        matrix.check_format()
        return matrix
    if isinstance(node, h5py.Group):
        return {member: _tree_73(node[member]) for member in node}
    if node.attrs.get("MATLAB_empty"):  # the data is then the shape
        shape = np.ravel(node[()]).astype(int).tolist()
        return _squeezed(
            np.zeros(shape if 0 in shape else 0, "U" if kind == "char" else _NUMBER_CLASSES.get(kind, float))
        )
    array = np.asarray(node[()]).T
    if h5py.check_ref_dtype(node.dtype):
        return _cells(array, lambda reference: _tree_73(node.file[reference]))
    if kind == "char":
        return _lines(np.atleast_2d(array), "<u2", "utf-16-le")
    return _squeezed(_numbers_73(array, kind))


def _numbers_73(array: np.ndarray, kind: str) -> np.ndarray:
    if array.dtype.names == ("real", "imag"):
        values = np.empty(array.shape, "c8" if kind == "single" else "c16")
        values.real, values.imag = array["real"], array["imag"]
        return values
    return array.astype(_NUMBER_CLASSES.get(kind, array.dtype), copy=False)
