"""The pixels of a DICOM file, and the elements that say what they mean."""

import math
import re
from functools import cache, cached_property
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, apply_modality_lut, get_decoder
from pydicom.pixels.utils import pixel_dtype

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Damaged, File, NotSupported

PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
DECODED_AS_RGB = ("YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")
# Enhanced images keep these elements in functional groups, for all frames or for each.
_GROUP_OF = {
    "PixelSpacing": "PixelMeasuresSequence",
    "SliceThickness": "PixelMeasuresSequence",
    "SpacingBetweenSlices": "PixelMeasuresSequence",
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "RescaleType": "PixelValueTransformationSequence",
}
_UNITS = {"HU": "HU", "BQML": "Bq/mL", "GML": "g/mL", "MGML": "mg/mL", "PCT": "%", "GY": "Gy"}
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"


class Elements:
    """Finds an element at the top of a scan, or in its functional groups."""

    def __init__(self, scan: Dataset) -> None:
        self._scan = scan

    @cached_property
    def _frames(self) -> list[Dataset]:
        return list(self._scan.get("PerFrameFunctionalGroupsSequence") or ())

    def values(self, keyword: str) -> list[Any]:
        """One for the whole scan, one for each frame, or none."""

        def within(groups: Dataset) -> Any:
            return next((item.get(keyword) for item in groups.get(_GROUP_OF[keyword]) or ()), None)

        if keyword in _GROUP_OF:
            for holders in (lambda: self._scan.get("SharedFunctionalGroupsSequence") or ()), (lambda: self._frames):
                values = [within(groups) for groups in holders()]
                if values and not any(value in (None, "") for value in values):
                    return values[:1] if all(value == values[0] for value in values) else values
        return [] if (value := self._scan.get(keyword)) in (None, "") else [value]

    def numbers(self, keyword: str) -> np.ndarray | None:
        """With a first axis of frames, where these differ in it."""
        try:
            values = self.values(keyword)
            return np.array(values if len(values) > 1 else values[0], float) if values else None
        except (ValueError, TypeError):  # anonymisers leave words in numeric elements
            return None


def add_pixels(fields: Fields, file: File, scan: Dataset, elements: Elements, keyword: str) -> None:
    if not scan.get("Rows") or not scan.get("Columns"):
        raise Damaged("it has pixels, and does not give their rows and columns")
    syntax = scan.file_meta.TransferSyntaxUID
    _require_pixels(file, scan, keyword)
    try:
        get_decoder(syntax)
        dtype = pixel_dtype(scan, as_float=keyword != "PixelData")
    except NotImplementedError:
        fields.leave_out(f"the pixels, of {scan.get('BitsAllocated')} bits in {syntax.name}")
        return
    frames, samples = _frame_count(scan), int(scan.get("SamplesPerPixel") or 1)
    sizes = {"F": frames, "H": scan.Rows, "W": scan.Columns, "C": samples}
    sizes = {axis: size for axis, size in sizes.items() if size > 1 or axis in "HW"}
    shape, axes = tuple(sizes.values()), " ".join(sizes).removesuffix(" C")
    pixels = cache(lambda: _pixels(file, scan))
    is_converted = scan.get("PhotometricInterpretation") in DECODED_AS_RGB
    what = "The pixels in RGB." if is_converted else "The pixels as stored, before any rescaling."
    fields.add_unread("pixels", dtype, shape, pixels, axes, what)

    what = "The values that `pixels` stand for, by the file's scale or look-up table."
    stated: dict[str, Any] = {"unit": _unit(scan, elements), "incidental": True}
    table = next(iter(scan.get("ModalityLUTSequence") or ()), Dataset())
    has_parts = [table.get(part) not in (None, b"", []) for part in ("LUTDescriptor", "LUTData")]
    if any(has_parts) and not all(has_parts):
        fields.leave_out("the modality look-up table, which lacks its descriptor or its data")
    if all(has_parts):
        fields.add_unread(
            "rescaled", float, shape, lambda: apply_modality_lut(pixels(), scan).astype(float), axes, what, **stated
        )
    elif packing := _packing(elements, frames, len(shape)):
        fields.add_packed("rescaled", float, shape, lambda: pixels().astype(float), packing, axes, what, **stated)
    if scan.get("PhotometricInterpretation") == "PALETTE COLOR" and dtype.kind == "u" and dtype.itemsize <= 2:
        indices = np.arange(2 ** (8 * dtype.itemsize), dtype=dtype)

        def colours() -> np.ndarray:
            return apply_color_lut(indices, scan)[:, :3].astype(np.uint16)

        what = "The colour of each index in `pixels`."
        fields.add_unread("color_table", np.uint16, (len(indices), 3), colours, "", what, incidental=True)


def _frame_count(scan: Dataset) -> int:
    return int(scan.get("NumberOfFrames") or 1)


def _packing(elements: Elements, frames: int, axes: int) -> Packing | None:
    slope, intercept, dose = map(elements.numbers, ("RescaleSlope", "RescaleIntercept", "DoseGridScaling"))
    scale = dose if slope is None else slope
    if scale is None and intercept is None:
        return None
    terms = [np.array(1.0) if scale is None else scale, np.array(0.0) if intercept is None else intercept]
    if any(term.shape not in ((), (frames,)) for term in terms):
        return None
    scale, offset = (term.reshape(-1, *[1] * (axes - 1)) for term in terms)
    return Packing(scale=scale, offset=offset)


def _unit(scan: Dataset, elements: Elements) -> str:
    """A CT image that names no kind of value is in Hounsfield units, unless it is a localizer."""
    kinds = [*elements.values("Units"), *elements.values("DoseUnits")] or elements.values("RescaleType")
    if not kinds and scan.get("Modality") == "CT" and "LOCALIZER" not in (scan.get("ImageType") or ()):
        return "HU"
    return _UNITS.get(str(kinds[0]).upper(), "") if len(kinds) == 1 else ""


def _pixels(file: File, scan: Dataset) -> np.ndarray:
    syntax = scan.file_meta.TransferSyntaxUID
    advice = f"{file.path} is compressed as {syntax.name}. Install `pylibjpeg[all]` to load its pixels."
    if not get_decoder(syntax).is_available:
        raise CannotRun(advice)
    try:
        return scan.pixel_array
    except (RuntimeError, ValueError, NotImplementedError) as error:
        if re.search(r"not support|only supported|color space conversion", str(error)):
            raise NotSupported(f"its variant of {syntax.name} is not supported by the installed decoders") from None
        raise


def _require_pixels(file: File, scan: Dataset, keyword: str) -> None:
    syntax, raw = scan.file_meta.TransferSyntaxUID, scan.get_item(keyword, keep_deferred=True)
    if not syntax.is_transfer_syntax or syntax.is_deflated:
        return
    if syntax.is_encapsulated:
        is_whole = _END_OF_FRAGMENTS in file.content[-64:] or _END_OF_FRAGMENTS in file.content[raw.value_tell :]
    else:
        bits = math.prod([scan.Rows, scan.Columns, _frame_count(scan), scan.BitsAllocated])
        is_whole = bits // 8 <= raw.length <= len(file.content) - raw.value_tell
    if not is_whole:
        raise Damaged("its pixels are cut short")
