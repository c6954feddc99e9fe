"""NIfTI-1 and NIfTI-2, through nibabel. The axes stay in the file's order, which the affine refers to."""

import gzip
import math
from collections.abc import Collection
from typing import Any

import nibabel
import numpy as np
from nibabel.spatialimages import HeaderDataError

from forcebody_meta.core.limits import MIB
from forcebody_meta.formats.fields import Fields, header_text
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

_GZIP = b"\x1f\x8b"
_NIFTI2_HEADER = 540  # a header starts with its own length
_CIFTI_EXTENSION = 32
_LENGTH_UNITS = {1: "m", 2: "mm", 3: "um"}  # by the low three bits of xyzt_units
_TIME_UNITS = {8: "s", 16: "ms", 24: "us"}  # by the next three


def describe(file: File) -> Description:
    image = _image(file)
    needed = image.dataobj.offset + math.prod(image.shape) * image.get_data_dtype().itemsize
    if (size := _unpacked_size(file, needed)) < needed:
        raise Damaged(f"it is cut short: its shape needs {needed:,} bytes, and it has {size:,}")
    return _fields(image).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(_image(file)).values(names)


def _stream(file: File) -> Any:
    """Told from the first bytes, because browsers unpack a download without renaming it."""
    return gzip.GzipFile(fileobj=file.stream()) if file.content[:2] == _GZIP else file.stream()


def _image(file: File) -> Any:
    start = _stream(file).read(4)
    is_second = _NIFTI2_HEADER in (int.from_bytes(start, "little"), int.from_bytes(start, "big"))
    kind = nibabel.Nifti2Image if is_second else nibabel.Nifti1Image
    try:
        return kind.from_file_map(kind.make_file_map({"image": _stream(file)}), mmap=False)
    except HeaderDataError as error:
        if "not supported" in str(error):  # as opposed to "not recognized"
            raise NotSupported(f"its voxels have a type that is not supported ({error})") from None
        raise


def _unpacked_size(file: File, expected: int) -> int:
    """A gzip stream ends with its length, which spares unpacking a sound file."""
    if file.content[:2] != _GZIP:
        return len(file.content)
    if int.from_bytes(file.content[-4:], "little") == expected % 2**32:
        return expected
    stream, size = _stream(file), 0
    while size < expected and (block := stream.read(MIB)):
        size += len(block)
    return size


def _fields(image: Any) -> Fields:
    header, voxels = image.header, image.dataobj
    units, sizes = int(header["xyzt_units"]), np.array(header.get_zooms(), float)
    length_unit = _LENGTH_UNITS.get(units & 0b111, "")
    packing = Packing(scale=float(voxels.slope), offset=float(voxels.inter))
    fields = Fields()
    what = "The voxels, scaled as the header says."
    fields.add_packed("volume", voxels.dtype, image.shape, voxels.get_unscaled, packing, "X Y Z T", what)
    fields.add("affine", image.affine, "", "From a voxel's indices to its place in the world.")
    fields.add("voxel_size", sizes[:3], "", "The size of a voxel along each axis.", unit=length_unit)
    if len(sizes) > 3 and units & 0b111000 <= max(_TIME_UNITS):  # beyond them, the axis is of a spectrum
        what = "The time from one volume to the next."
        fields.add_detail("repetition_time", sizes[3], what, unit=_TIME_UNITS.get(units & 0b111000, ""))
    if _CIFTI_EXTENSION in header.extensions.get_codes():
        fields.leave_out("the CIFTI extension, which says what each index stands for")
    for key in ("descrip", "aux_file", "intent_name", "db_name"):
        if key in header:
            text = header_text(header[key].item().partition(b"\0")[0])
            fields.add_detail(key, text, f"The header's `{key}`.")
    return fields
