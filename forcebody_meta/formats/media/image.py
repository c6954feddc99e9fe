"""Images, through Pillow. `describe` parses headers and looks for the file's end; it decodes nothing."""

import logging
import struct
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageMode, ImageSequence, UnidentifiedImageError

from forcebody_meta.formats.fields import Fields, snake_case
from forcebody_meta.formats.recording import Content, Damaged, Description, File, OverLimit

# The formats whose headers Pillow parses in Python. WebP's are left to libwebp, and so to the guard.
_PLAIN = ("PNG", "JPEG", "GIF", "BMP", "TIFF")
_EXTENSIONS = {"JPEG": ("jpg", "jpeg"), "MPO": ("jpg", "jpeg"), "TIFF": ("tif", "tiff")}
_TAIL = 64
_TAGS = ("Artist", "Copyright", "ImageDescription", "Make", "Model", "Software", "DateTime", "HostComputer")
_CAMERA_TAGS = ("DateTimeOriginal", "CameraOwnerName", "BodySerialNumber")
_PNG_TEXTS = ("Author", "Title", "Description", "Copyright", "Comment", "Software", "Source")
# What Pillow's parsers let through on damaged input.
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, IndexError, OverflowError, struct.error)

logging.getLogger("PIL").addHandler(logging.NullHandler())  # it also raises what it would print


def needs_guard(file: File) -> bool:
    return file.content[:4] == b"RIFF"


def describe(file: File) -> Description:
    with _opened(file) as image:
        fields = _fields(image)
        if not _has_its_end(image, file.content):
            raise Damaged("it is cut short")
        extension = file.name.rpartition(".")[2].lower()
        if not file.format and extension not in _EXTENSIONS.get(image.format, (image.format.lower(),)):
            fields.doubts.append(f"It is a {image.format} image under the extension `.{extension}`.")
        return fields.description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _opened(file) as image:
        return _fields(image).values(names)


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of large images, and of odd EXIF data
            yield Image.open(file.stream(), formats=("WEBP",) if needs_guard(file) else _PLAIN)
    except UnidentifiedImageError:
        raise Damaged("it is no image of a kind that we read, or its header is damaged") from None
    except Image.DecompressionBombError:
        raise OverLimit(f"it has more than {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels") from None
    except _FAULTS as error:
        raise Damaged(str(error).rstrip(".")) from None


def _fields(image: Any) -> Fields:
    mode = ImageMode.getmode(image.mode)
    shape = (image.height, image.width, len(mode.bands)) if len(mode.bands) > 1 else (image.height, image.width)
    fields = Fields()
    fields.add_unread("image", np.dtype(mode.typestr), shape, lambda: np.array(image), "H W", "The pixels, as stored.")
    fields.add("width", image.width, "", "The width in pixels.")
    fields.add("height", image.height, "", "The height in pixels.")
    fields.add("mode", image.mode, "", "Pillow's name for the kind of pixel, such as RGB or L.")
    if image.mode == "P" and image.palette:
        what = "The colour of each index in `image`."
        fields.add_unread("palette", np.uint8, (256, 3), lambda: _palette(image), "", what, incidental=True)
    if image.format in ("TIFF", "GIF") and image.is_animated:
        _add_frames(fields, image, np.dtype(mode.typestr), shape)
    for key in _PNG_TEXTS:
        if isinstance(text := image.info.get(key), str):
            fields.add_detail(key.lower(), text, f"The file's `{key}` text.")
    if isinstance(comment := image.info.get("comment"), bytes):
        fields.add_detail("comment", comment.decode(errors="replace").strip("\0"), "The file's comment.")
    if "exif" in image.info or image.format == "TIFF":  # asking a PNG without it would decode the pixels
        _add_exif(fields, image.getexif())
    return fields


def _palette(image: Any) -> np.ndarray:
    return np.array([*image.getpalette(), *[0] * 768][:768], np.uint8).reshape(256, 3)


def _add_frames(fields: Fields, image: Any, dtype: Any, shape: tuple[int, ...]) -> None:
    """A stack or an animation. A GIF's frames each have their own palette, so they are given in RGB."""
    is_gif = image.format == "GIF"

    def stack() -> np.ndarray:
        frames = [np.array(frame.convert("RGB") if is_gif else frame) for frame in ImageSequence.Iterator(image)]
        image.seek(0)
        return np.stack(frames)

    shape = (image.n_frames, *shape[:2], 3) if is_gif else (image.n_frames, *shape)
    fields.add_unread("frames", dtype, shape, stack, "F H W", "Every frame or page.", incidental=True)


def _add_exif(fields: Fields, exif: Any) -> None:
    for names, tags in (_TAGS, exif), (_CAMERA_TAGS, exif.get_ifd(ExifTags.IFD.Exif)):
        for name in names:
            if isinstance(text := tags.get(ExifTags.Base[name]), str):
                fields.add_detail(f"exif_{snake_case(name)}", text.strip("\0 "), f"EXIF's {name}.")
    if isinstance(turn := exif.get(ExifTags.Base.Orientation), int):
        fields.add_detail("exif_orientation", turn, "How a viewer turns the pixels; 1 leaves them as they are.")
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    for name, negative in ("Latitude", "S"), ("Longitude", "W"):
        if isinstance(parts := gps.get(ExifTags.GPS[f"GPS{name}"]), tuple) and len(parts) == 3:
            sign = -1 if gps.get(ExifTags.GPS[f"GPS{name}Ref"]) == negative else 1
            degrees = sign * sum(float(part) / 60**i for i, part in enumerate(parts))
            fields.add_detail(f"gps_{name.lower()}", degrees, "Where the picture was taken.", unit="deg")


def _has_its_end(image: Any, content: Content) -> bool:
    size = len(content)
    tail = content[max(size - _TAIL, 0) :]
    match image.format:
        case "PNG":
            return b"IEND" in tail or b"IEND" in content[:]
        case "JPEG" | "MPO":
            # Cameras append data of their own after the end marker.
            return tail.rstrip(b"\0").endswith(b"\xff\xd9") or content[:].find(b"\xff\xd9", _scan_start(content)) > 0
        case "GIF":
            return tail.rstrip(b"\0\r\n").endswith(b";")
        case "BMP":
            return int.from_bytes(content[2:6], "little") <= size
        case "TIFF":
            tags = image.tag_v2
            offsets = tags.get(ExifTags.Base.StripOffsets) or tags.get(ExifTags.Base.TileOffsets) or ()
            lengths = tags.get(ExifTags.Base.StripByteCounts) or tags.get(ExifTags.Base.TileByteCounts) or ()
            return all(offset + length <= size for offset, length in zip(offsets, lengths, strict=False))
    return True  # libwebp refuses a file that is cut short


def _scan_start(content: Content) -> int:
    """Where a JPEG's own pixels start: past the segments, one of which may be a whole thumbnail."""
    at = 2
    while len(head := content[at : at + 4]) == 4 and head[0] == 0xFF and head[1] != 0xDA:
        at += 1 if head[1] == 0xFF else 2 + int.from_bytes(head[2:], "big")
    return at
