"""Every text in a DICOM file's header, at any depth and in private elements too, for the searches on privacy."""

import re
from collections.abc import Iterator

import pydicom
from pydicom.multival import MultiValue

from forcebody_meta.core.personal_fields import Personal, column_kind
from forcebody_meta.formats.fields import snake_case
from forcebody_meta.formats.recording import File, HeaderText

_TEXT_VRS = {"AE", "AS", "CS", "DA", "DT", "LO", "LT", "PN", "SH", "ST", "UC", "UI", "UR", "UT"}
_BYTES_VRS = {"OB", "UN"}  # a private element of an unknown maker often holds text under these
_PRINTABLE_RUN = re.compile(rb"[\x20-\x7e]{3,}")
_LARGEST_BYTES = 1 << 20
_PIXEL_GROUP = 0x7FE0
_DATES_ARE_SHIFTED = "113107"  # the code of "Retain Longitudinal Temporal Information Modified Dates Option"


def header_texts(file: File) -> list[HeaderText]:
    scan = pydicom.dcmread(file.location, defer_size=_LARGEST_BYTES, force=True)
    methods = scan.get("DeidentificationMethodCodeSequence") or ()
    is_shifted = any(method.get("CodeValue") == _DATES_ARE_SHIFTED for method in methods)
    texts = [*_texts(scan.file_meta, "", is_shifted=False), *_texts(scan, "", is_shifted=is_shifted)]
    for keyword, what in (
        ("BurnedInAnnotation", "text burned into its pixels"),
        ("RecognizableVisualFeatures", "a face"),
    ):
        if str(scan.get(keyword, "")).upper() == "YES":
            texts.append(HeaderText(snake_case(keyword), "YES", admits=what))
    return list(dict.fromkeys(texts))


def _texts(dataset: pydicom.Dataset, parent: str, *, is_shifted: bool) -> Iterator[HeaderText]:
    """Only the top level's date of birth is taken as shifted: a nested one is usually the original."""
    for tag in [tag for tag in dataset.keys() if tag.group != _PIXEL_GROUP]:  # noqa: SIM118 (iterating reads the pixels)
        element = dataset[tag]
        name = parent + (snake_case(element.keyword.replace("IDs", "Ids")) or f"({tag.group:04X},{tag.element:04X})")
        if element.VR == "SQ":
            for item in element.value or ():
                yield from _texts(item, f"{name}.", is_shifted=False)
        elif element.VR in _TEXT_VRS and element.value:
            kind = Personal.NAME if element.VR == "PN" else column_kind(element.keyword)
            if kind is Personal.BIRTH_DATE and is_shifted:
                kind = None
            values = element.value if isinstance(element.value, MultiValue) else [element.value]
            yield from (HeaderText(name, str(value), kind) for value in values)
        elif element.VR in _BYTES_VRS and isinstance(element.value, bytes):
            runs = _PRINTABLE_RUN.findall(element.value[:_LARGEST_BYTES])
            yield HeaderText(name, b"\n".join(runs).decode())
