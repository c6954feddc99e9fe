"""DICOM, through pydicom: the pixels as stored, and the elements that identify a scan and its people."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pydicom
from pydicom.datadict import dictionary_description, tag_for_keyword
from pydicom.multival import MultiValue
from pydicom.pixels import get_decoder
from pydicom.pixels.utils import pixel_dtype

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.formats.fields import Fields, snake_case
from forcebody_meta.formats.recording import Damaged, Description, File

from .dicom_header import header_texts as header_texts

_TEXTS = """
    Modality Manufacturer ManufacturerModelName BodyPartExamined PhotometricInterpretation StudyDescription
    SeriesDescription StudyDate StudyInstanceUID SeriesInstanceUID SOPInstanceUID AccessionNumber PatientName PatientID
    OtherPatientIDs OtherPatientNames PatientBirthDate PatientSex PatientAge PatientAddress PatientTelephoneNumbers
    PatientComments PatientIdentityRemoved InstitutionName InstitutionAddress StationName DeviceSerialNumber
    ReferringPhysicianName PerformingPhysicianName NameOfPhysiciansReadingStudy OperatorsName ImageComments
"""
# With the units that the standard fixes.
_NUMBERS = {
    "InstanceNumber": "",
    "PixelSpacing": "mm",
    "SliceThickness": "mm",
    "SpacingBetweenSlices": "mm",
    "ImagePositionPatient": "mm",
    "ImageOrientationPatient": "",
    "RescaleSlope": "",
    "RescaleIntercept": "",
    "PatientSize": "m",
    "PatientWeight": "kg",
}
_PIXEL_ELEMENTS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_LARGEST_READ_AT_ONCE = 4096
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    # Old files lack the preamble, and start at once with an element of group 2 or 8.
    if file.content[128:132] != b"DICM" and file.content[:2] not in (b"\x02\0", b"\x08\0"):
        raise Damaged("it does not start as a DICOM file does")
    scan = pydicom.dcmread(file.location, defer_size=_LARGEST_READ_AT_ONCE, force=True)
    if "TransferSyntaxUID" not in scan.file_meta:
        scan.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    fields = Fields()
    if element := next((keyword for keyword in _PIXEL_ELEMENTS if keyword in scan), None):
        if not scan.get("Rows") or not scan.get("Columns"):
            raise Damaged("it has pixels, and does not give their rows and columns")
        _require_pixels(file, scan, element)
        frames, samples = int(scan.get("NumberOfFrames") or 1), int(scan.get("SamplesPerPixel") or 1)
        sizes = {"F": frames, "H": scan.Rows, "W": scan.Columns, "C": samples}
        sizes = {axis: size for axis, size in sizes.items() if size > 1 or axis in "HW"}
        dtype, what = pixel_dtype(scan, as_float=element != "PixelData"), "The pixels as stored, before any rescaling."
        fields.add_unread(
            "pixels", dtype, sizes.values(), lambda: _pixels(file, scan), " ".join(sizes).removesuffix(" C"), what
        )
    elif "Rows" in scan or "Image" in getattr(scan.file_meta.get("MediaStorageSOPClassUID"), "name", ""):
        fields.doubts.append("It is an image without its pixels, so it may be cut short.")
    for keyword in _TEXTS.split():
        value = scan.get(keyword)
        text = "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value or "")
        fields.add_detail(snake_case(keyword.replace("IDs", "Ids")), text, _title(keyword))
    for keyword, unit in _NUMBERS.items():
        if (numbers := _numbers(scan, keyword)) is not None:
            fields.add_detail(snake_case(keyword), numbers, _title(keyword), unit=unit)
    return fields


def _pixels(file: File, scan: Any) -> np.ndarray:
    syntax = scan.file_meta.TransferSyntaxUID
    if not get_decoder(syntax).is_available:
        raise CannotRun(f"{file.path} is compressed as {syntax.name}. Install `pylibjpeg[all]` to load its pixels.")
    return scan.pixel_array


def _title(keyword: str) -> str:
    return f"DICOM's {dictionary_description(tag_for_keyword(keyword))}."


def _numbers(scan: Any, keyword: str) -> np.ndarray | None:
    try:
        value = scan.get(keyword)
        return None if value in (None, "") else np.array(value, float)
    except (ValueError, TypeError):  # anonymisers leave words in numeric elements
        return None


def _require_pixels(file: File, scan: Any, keyword: str) -> None:
    syntax, raw = scan.file_meta.TransferSyntaxUID, scan.get_item(keyword, keep_deferred=True)
    if not syntax.is_transfer_syntax or syntax.is_deflated:
        return
    if syntax.is_encapsulated:
        is_whole = _END_OF_FRAGMENTS in file.content[-64:] or _END_OF_FRAGMENTS in file.content[raw.value_tell :]
    else:
        bits = math.prod([scan.Rows, scan.Columns, int(scan.get("NumberOfFrames") or 1), scan.BitsAllocated])
        is_whole = bits // 8 <= raw.length <= len(file.content) - raw.value_tell
    if not is_whole:
        raise Damaged("its pixels are cut short")
