"""DICOM, through pydicom: the pixels, and the elements that identify a scan and its people."""

from collections.abc import Collection
from typing import Any

import pydicom
from pydicom.datadict import dictionary_description, tag_for_keyword
from pydicom.multival import MultiValue

from forcebody_meta.formats.fields import Fields, snake_case
from forcebody_meta.formats.recording import Damaged, Description, File

from .dicom_header import header_texts as header_texts
from .dicom_pixels import DECODED_AS_RGB, PIXEL_ELEMENTS, Elements, add_pixels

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
# What a file may hold in place of pixels, or beside them.
_OTHER_CONTENT = {
    "WaveformSequence": "the waveforms",
    "ContentSequence": "the structured report",
    "EncapsulatedDocument": "the enclosed document",
    "ROIContourSequence": "the contours",
    "BeamSequence": "the treatment plan",
    "SpectroscopyData": "the spectra",
    "GraphicAnnotationSequence": "the drawn annotations",
}
_OVERLAYS = range(0x60003000, 0x60203000, 0x20000)  # they repeat, and so have no keyword
_LARGEST_READ_AT_ONCE = 4096


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    # Old files lack the preamble, and start at once with an element of group 2 or 8.
    if file.content[128:132] != b"DICM" and file.content[:2] not in (b"\x02\0", b"\x08\0", b"\0\x08"):
        raise Damaged("it does not start as a DICOM file does")
    scan = pydicom.dcmread(file.location, defer_size=_LARGEST_READ_AT_ONCE, force=True)
    if "TransferSyntaxUID" not in scan.file_meta:
        _, is_little_endian = scan.original_encoding
        syntax = pydicom.uid.ImplicitVRLittleEndian if is_little_endian else pydicom.uid.ExplicitVRBigEndian
        scan.file_meta.TransferSyntaxUID = syntax
    fields = Fields()
    elements = Elements(scan)
    if element := next((keyword for keyword in PIXEL_ELEMENTS if keyword in scan), None):
        add_pixels(fields, file, scan, elements, element)
    elif "Rows" in scan or "Image" in getattr(scan.file_meta.get("MediaStorageSOPClassUID"), "name", ""):
        fields.doubts.append("It is an image without its pixels, so it may be cut short.")
    for keyword in _TEXTS.split():
        value = scan.get(keyword)
        text = "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value or "")
        if keyword == "PhotometricInterpretation" and text in DECODED_AS_RGB:
            text = "RGB"  # that of `pixels`
        fields.add_detail(snake_case(keyword.replace("IDs", "Ids")), text, _title(keyword))
    for keyword, unit in _NUMBERS.items():
        if (numbers := elements.numbers(keyword)) is not None:
            fields.add_detail(snake_case(keyword), numbers, _title(keyword), unit=unit)
    for key, part in _OTHER_CONTENT.items():
        if key in scan:
            fields.leave_out(part)
    if any(tag in scan for tag in _OVERLAYS):
        fields.leave_out("the overlay")
    return fields


def _title(keyword: str) -> str:
    return f"DICOM's {dictionary_description(tag_for_keyword(keyword))}."
