"""Formats that turn up under the extensions of ours. Such a file is sound, so it must not be called damaged."""

import re

from .recording import Damaged, File, NotSupported

_SIGNATURES = {
    "an AVIF image": rb".{4}ftypavi[fs]",
    "a HEIF image": rb".{4}ftyp(hei[cx]|m[is]f1)",
    "a JPEG 2000 image": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "a JPEG XL image": rb"\0\0\0\x0cJXL |\xff\x0a",
    "a Photoshop image": rb"8BPS",
    "an icon": rb"\0\0\x01\0[\x01-\x20]\0",
    "an SVG drawing": rb"(<\?xml[^>]*>\s*)?<svg",
    "a PDF document": rb"%PDF-",
    "an MP4 container": rb".{4}ftyp",
    "a WebM or Matroska container": rb"\x1a\x45\xdf\xa3",
    "AAC audio": rb"\xff[\xf1\xf9]",
    "AMR audio": rb"#!AMR",
    "Windows Media": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "Speex audio": rb"OggS.{24}Speex",
    "Theora video": rb"OggS.{24}(\x80theora|fishead)",
    "an HDF4 file": rb"\x0e\x03\x13\x01",
    "a classic NetCDF file": rb"CDF[\x01\x02\x05]",
}
_LONGEST_SIGNATURE = 256


def refuse_other_formats(file: File) -> None:
    """For a reader to call before it calls a file damaged."""
    start = file.content[:_LONGEST_SIGNATURE]
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise NotSupported(f"it is {name}, which is not supported under this extension")


def is_a_failed_download(file: File) -> bool:
    start = file.content[:_LONGEST_SIGNATURE]
    return not start.strip(b"\0") or bool(re.match(rb"\s*<(!doctype html|html|\?xml[^>]*>\s*<Error)", start, re.I))


def lacking_its_header(file: File, header: str) -> Damaged:
    """For an extension that many programs use. Without our format's header, only a failed download is damage."""
    if is_a_failed_download(file):
        return Damaged(f"it has a web page or zeros in place of {header}, as a failed download does")
    return NotSupported(f"it lacks {header}, and other kinds of file with this extension are not supported")
