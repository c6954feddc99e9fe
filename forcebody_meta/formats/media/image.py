"""Images: TIFF through tifffile, and others through Pillow. `describe` parses headers, and decodes nothing."""

import io
import logging
import struct
import warnings
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageMode, ImageSequence, UnidentifiedImageError

from forcebody_meta.formats.fields import Fields, header_text
from forcebody_meta.formats.other_formats import lacking_its_header, refuse_other_formats
from forcebody_meta.formats.recording import Content, Damaged, Description, File, NotSupported, OverLimit
from forcebody_meta.formats.refusals import refusal

from .image_details import FRAMES, PALETTE, PIXELS, add_exif, add_size
from .png import exact_png

# The formats whose headers Pillow parses in Python. WebP's are left to libwebp, and so to the guard.
_PLAIN = ("PNG", "JPEG", "GIF", "BMP")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF's
_EXTENSIONS = {"JPEG": ("jpg", "jpeg"), "MPO": ("jpg", "jpeg"), "TIFF": ("tif", "tiff")}
_STARTS = {"PNG": b"\x89PNG\r\n\x1a\n", "JPEG": b"\xff\xd8", "GIF": b"GIF8", "BMP": b"BM"}
_TAIL = 64
_PNG_TEXTS = ("Author", "Title", "Description", "Copyright", "Comment", "Software", "Source")
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_LS_MARKER = 0xF7
_START_OF_SCAN = 0xDA
_MPO_ENTRIES = 0xB002
# What Pillow's parsers let through on damaged input.
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, IndexError, OverflowError, struct.error)

logging.getLogger("PIL").addHandler(logging.NullHandler())  # it also raises what it would print


def needs_guard(file: File) -> bool:
    return file.content[:4] == b"RIFF"


def describe(file: File) -> Description:
    with _opened_fields(file, must_be_whole=True) as fields:
        return fields.description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _opened_fields(file, must_be_whole=False) as fields:  # decoding shows it
        return fields.values(names)


def decoded_pixels(content: bytes) -> np.ndarray:
    """Of an image in a table's cell, which may be of any kind that Pillow knows, with its palette applied."""
    if content[:4] in _TIFF_SIGNATURES:
        values = read(File("", content), ["image", "palette"])
        return values["palette"][values["image"]] if "palette" in values else values["image"]
    try:
        with Image.open(io.BytesIO(content)) as image:
            if exact := exact_png(image, content):
                return exact.pixels()
            return np.array(image.convert("RGB") if image.mode == "P" else image)
    except (*_FAULTS, Image.DecompressionBombError) as error:
        raise refusal(File("", content), error) from None


def _opened_fields(file: File, must_be_whole: bool) -> AbstractContextManager[Fields]:
    return _tiff_fields(file) if file.content[:4] in _TIFF_SIGNATURES else _pillow_fields(file, must_be_whole)


@contextmanager
def _tiff_fields(file: File) -> Iterator[Fields]:
    from .tiff import opened_fields

    with opened_fields(file) as fields:
        fields.doubts += _extension_doubts(file, "TIFF")
        yield fields


@contextmanager
def _pillow_fields(file: File, must_be_whole: bool) -> Iterator[Fields]:
    if needs_guard(file) and int.from_bytes(file.content[4:8], "little") > len(file.content):
        raise Damaged("it is cut short")
    try:
        with warnings.catch_warnings(action="ignore"):  # of large images, and of odd EXIF data
            image = Image.open(file.stream(), formats=("WEBP",) if needs_guard(file) else _PLAIN)
            fields = _fields(image, file.content)
            if must_be_whole and not _has_its_end(image.format, file.content):
                raise Damaged("it is cut short")
            fields.doubts += _extension_doubts(file, image.format or "")
            yield fields
    except UnidentifiedImageError:
        refuse_other_formats(file)
        _refuse_other_jpegs(file.content)
        raise _unidentified(file) from None
    except Image.DecompressionBombError:
        raise OverLimit(f"it has more than {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from None
    except _FAULTS as error:
        raise refusal(file, error) from None


def _unidentified(file: File) -> Damaged:
    """Pillow does not say why it refuses a header."""
    format = next((name for name, start in _STARTS.items() if file.content[: len(start)] == start), None)
    if format is None:
        return lacking_its_header(file, "the header of PNG, JPEG, GIF, BMP, WebP or TIFF")
    if not _has_its_end(format, file.content):
        return Damaged("it is cut short")
    if format == "PNG" and _fails_a_checksum(file.content[:]):
        return Damaged("it fails a checksum")
    return NotSupported(f"its variant of {format} is not supported")


def _fails_a_checksum(png: bytes) -> bool:
    at = len(_STARTS["PNG"])
    while True:
        end = at + 8 + int.from_bytes(png[at : at + 4])
        if png[end : end + 4] != zlib.crc32(png[at + 4 : end]).to_bytes(4):
            return True
        if png[at + 4 : at + 8] == b"IEND":
            return False
        at = end + 4


def _extension_doubts(file: File, format: str) -> list[str]:
    extension = file.name.rpartition(".")[2].lower()
    if file.format or extension in _EXTENSIONS.get(format, (format.lower(),)):
        return []
    return [f"It is a {format} image under the extension `.{extension}`."]


def _fields(image: Any, content: Content) -> Fields:
    fields = Fields()
    if exact := exact_png(image, content):
        mode, dtype, shape, pixels = exact
    else:
        mode, layout = image.mode, ImageMode.getmode(image.mode)
        bands = (len(layout.bands),) if len(layout.bands) > 1 else ()
        dtype, shape, pixels = np.dtype(layout.typestr), (image.height, image.width, *bands), lambda: np.array(image)
    fields.add_unread("image", dtype, shape, pixels, "H W", PIXELS)
    add_size(fields, width=image.width, height=image.height, mode=mode)
    if image.mode == "P" and image.palette:
        fields.add_unread("palette", np.uint8, (256, 3), lambda: _palette(image), "", PALETTE, incidental=True)
    if image.format == "PNG":
        _add_transparency(fields, image)
    if image.format == "MPO":  # most hold only previews beside the photo
        if sum("Multi-Frame" in entry["Attribute"]["MPType"] for entry in image.mpinfo[_MPO_ENTRIES]) > 1:
            fields.leave_out("the views after the first")
    elif getattr(image, "is_animated", False):
        if exact:
            fields.leave_out("the frames after the first")
        else:
            _add_frames(fields, image, content, dtype, shape)
    for key in _PNG_TEXTS:
        if isinstance(text := image.info.get(key), str):
            fields.add_detail(key.lower(), text, f"The file's `{key}` text.")
    if isinstance(comment := image.info.get("comment"), bytes):
        fields.add_detail("comment", header_text(comment).strip("\0"), "The file's comment.")
    if "exif" in image.info:  # asking a PNG without it would decode the pixels
        add_exif(fields, _exif_by_name(image.getexif()))
    return fields


def _palette(image: Any) -> np.ndarray:
    return np.array([*image.getpalette(), *[0] * 768][:768], np.uint8).reshape(256, 3)


def _add_transparency(fields: Fields, image: Image.Image) -> None:
    transparency = image.info.get("transparency")
    if transparency is not None and image.mode == "P":
        opacities = transparency if isinstance(transparency, bytes) else b"\xff" * transparency + b"\0"
        alpha = np.array(list(opacities.ljust(256, b"\xff")[:256]), np.uint8)
        fields.add_detail("palette_alpha", alpha, "The opacity of each index in `image`.")
    else:
        fields.add_detail("transparent_value", transparency, "The pixel that a viewer shows as transparent.")


def _add_frames(fields: Fields, image: Any, content: Content, dtype: np.dtype, shape: tuple[int, ...]) -> None:
    """A GIF's frames each have their own palette, so they are given in RGB."""
    is_gif = image.format == "GIF"

    def stack() -> np.ndarray:
        # Seeking changes an image for good, and the other fields are read from `image`.
        frames = ImageSequence.Iterator(Image.open(io.BytesIO(content[:]), formats=[image.format]))
        return np.stack([np.array(frame.convert("RGB") if is_gif else frame) for frame in frames])

    shape = (image.n_frames, *shape[:2], 3) if is_gif else (image.n_frames, *shape)
    fields.add_unread("frames", dtype, shape, stack, "F H W", FRAMES, incidental=True)


def _exif_by_name(exif: Image.Exif) -> dict[str, Any]:
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    gps = {ExifTags.GPSTAGS.get(code, ""): value for code, value in exif.get_ifd(ExifTags.IFD.GPSInfo).items()}
    # Pillow takes all text for Latin-1.
    texts = {code: header_text(text.encode("latin-1", "replace")) for code, text in tags.items() if type(text) is str}
    return {ExifTags.TAGS.get(code, ""): value for code, value in (tags | texts).items()} | gps


def _has_its_end(format: str | None, content: Content) -> bool:
    size = len(content)
    tail = content[max(size - _TAIL, 0) :]
    match format:
        case "PNG":
            return b"IEND" in tail or b"IEND" in content[:]
        case "JPEG" | "MPO":
            # Cameras append data of their own after the end marker.
            return tail.rstrip(b"\0").endswith(b"\xff\xd9") or content[:].find(b"\xff\xd9", _scan_start(content)) > 0
        case "GIF":
            return tail.rstrip(b"\0\r\n").endswith(b";")
        case "BMP":
            return int.from_bytes(content[2:6], "little") <= size
    return True  # libwebp refuses a file that is cut short


def _jpeg_segments(content: Content) -> Iterator[tuple[int, int]]:
    """The marker and the place of each, up to the pixels."""
    at = 2
    while len(head := content[at : at + 4]) == 4 and head[0] == 0xFF:
        yield head[1], at
        if head[1] == _START_OF_SCAN:
            return
        at += 1 if head[1] == 0xFF else 2 + int.from_bytes(head[2:], "big")
    yield 0, at


def _scan_start(content: Content) -> int:
    """Where a JPEG's own pixels start: past the segments, one of which may be a whole thumbnail."""
    return max(at for _, at in _jpeg_segments(content))


def _refuse_other_jpegs(content: Content) -> None:
    for marker, at in _jpeg_segments(content) if content[:2] == b"\xff\xd8" else ():
        if marker == _JPEG_LS_MARKER:
            raise NotSupported("JPEG-LS is not supported")
        if marker in _JPEG_FRAME_MARKERS and (depth := int.from_bytes(content[at + 4 : at + 5])) not in (0, 8):
            raise NotSupported(f"JPEG of {depth} bits is not supported")
