"""TIFF, through tifffile, which keeps every depth, sign and band. Pillow converts them, and turns the picture."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from forcebody_meta.core.findings import Outage
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Damaged, File, NotSupported
from forcebody_meta.formats.refusals import refusal

from .image_details import FRAMES, PALETTE, PIXELS, add_exif, add_size

_BANDS: dict[tuple[int, int], str] = {
    (PHOTOMETRIC.MINISBLACK, 1): "L",
    (PHOTOMETRIC.MINISWHITE, 1): "L",
    (PHOTOMETRIC.MINISBLACK, 2): "LA",
    (PHOTOMETRIC.PALETTE, 1): "P",
    (PHOTOMETRIC.RGB, 3): "RGB",
    (PHOTOMETRIC.RGB, 4): "RGBA",
    (PHOTOMETRIC.SEPARATED, 4): "CMYK",
    (PHOTOMETRIC.YCBCR, 3): "YCbCr",
    (PHOTOMETRIC.CIELAB, 3): "LAB",
    (PHOTOMETRIC.CIELAB, 4): "LABA",
}
_GREY_MODES = {"bool": "1", "uint16": "I;16", "int32": "I", "float32": "F"}  # as Pillow names them
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
_GDAL_ITEM = re.compile(r'<Item\b(?=[^>]*\bsample="(\d+)")(?=[^>]*\brole="(scale|offset)")[^>]*>([^<]+)</Item>')

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what it logs of damage is checked here


@contextmanager
def opened_fields(file: File) -> Iterator[Fields]:
    try:
        # Without these flags it would open other files that this one names.
        with TiffFile(file.stream(), name=file.name, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
            yield _fields(file, tiff)
    except (Damaged, MemoryError):
        raise
    except NotImplementedError as error:
        raise NotSupported(str(error).rstrip(".")) from None
    except Outage:
        raise
    except Exception as error:  # neither tifffile nor its codecs list what they raise on damaged input
        raise refusal(file, error) from None


def _fields(file: File, tiff: TiffFile) -> Fields:
    pages = [page.aspage() for page in tiff.pages]
    _require_whole(file, tiff, pages)
    full_size = [page for page in pages if not page.is_reduced] or pages  # the others repeat these, smaller
    first = full_size[0]
    dtype, shape = _form(first)
    fields = Fields()
    fields.add_unread("image", dtype, shape, lambda: _pixels(first), "H W", PIXELS)
    add_size(fields, width=first.imagewidth, height=first.imagelength, mode=_mode(first, dtype))
    if first.photometric == PHOTOMETRIC.MINISWHITE:
        fields.add_detail("white_is_zero", True, "Whether a viewer shows 0 as white.")
    if first.photometric != PHOTOMETRIC.MINISBLACK and (first.photometric, first.samplesperpixel) not in _BANDS:
        space = str(getattr(first.photometric, "name", first.photometric))
        fields.add_detail("color_space", space, "What the first bands of `image` are, by TIFF's name for it.")
    if first.photometric == PHOTOMETRIC.PALETTE and first.colormap is not None:
        fields.add("palette", _palette(first.colormap), "", PALETTE, incidental=True)
    if packing := _packing(first):
        what = "`image` with GDAL's scale and offset applied; NaN where there is no data."
        fields.add_packed("rescaled", dtype, shape, lambda: _pixels(first), packing, "H W", what, incidental=True)

    alike = [page for page in full_size if (page.shaped, page.dtype) == (first.shaped, first.dtype)]
    if len(alike) > 1:
        stacked = len(alike), *shape
        fields.add_unread(
            "frames", dtype, stacked, lambda: np.stack([_pixels(p) for p in alike]), "F H W", FRAMES, incidental=True
        )
    if len(alike) < len(full_size):
        fields.leave_out("the pages of another size or type than the first")
    if len(pages) == 1 and re.search(r'^images=(?!1$)|"truncated": true', first.description, re.MULTILINE):
        fields.leave_out("the slices after the first, which have no pages of their own")
    add_exif(fields, _exif(first))
    return fields


def _require_whole(file: File, tiff: TiffFile, pages: list[TiffPage]) -> None:
    """tifffile stops at a page that is not there, and only logs it."""
    size, link = len(file.content), tiff.pages.next_page_offset
    ends = (
        start + count for page in pages for start, count in zip(page.dataoffsets, page.databytecounts, strict=False)
    )
    has_more = link is not None and any(file.content[link : link + tiff.tiff.offsetsize])
    if not pages or has_more or any(end > size for end in ends):
        raise Damaged("it is cut short")
    if not all(page.dataoffsets and page.imagewidth and page.imagelength for page in pages):
        raise Damaged("a page does not give its size, or where its pixels are")


def _form(page: TiffPage) -> tuple[np.dtype, tuple[int, ...]]:
    if page.dtype is None:
        raise NotSupported(f"TIFF samples of {page.bitspersample} bits in this number format are not supported")
    if page.imagedepth > 1:
        raise NotSupported("TIFF pages that are volumes are not supported")
    if page.compression != COMPRESSION.NONE and page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise NotSupported(f"the TIFF compression {name} is not supported")
    if page.is_subsampled and page.compression not in _JPEG:
        raise NotSupported("TIFF with subsampled colour is supported only as JPEG")
    bands = (page.samplesperpixel,) if page.samplesperpixel > 1 else ()
    dtype = np.dtype(np.uint8) if page.dtype == bool and page.photometric == PHOTOMETRIC.PALETTE else page.dtype
    if _has_signed_chroma(page):
        if page.bitspersample not in (8, 16):
            raise NotSupported(f"CIELab of {page.bitspersample} bits is not supported")
        dtype = np.dtype(f"i{2 * dtype.itemsize}")
    return dtype, (page.imagelength, page.imagewidth, *bands)


def _has_signed_chroma(page: TiffPage) -> bool:
    """In CIELab a* and b* are signed and the other bands are not, so only a wider type holds them all."""
    is_integer = page.dtype is not None and page.dtype.kind in "iu"
    return page.photometric == PHOTOMETRIC.CIELAB and page.samplesperpixel >= 3 and is_integer


def _pixels(page: TiffPage) -> np.ndarray:
    """With the bands last, however they are stored."""
    dtype, _ = _form(page)
    pixels = page.asarray(maxworkers=1).astype(dtype, copy=False)
    bits = page.bitspersample
    if page.predictor > 1 and dtype.kind == "u" and isinstance(bits, int) and bits < 8 * dtype.itemsize:
        pixels &= (1 << bits) - 1  # differences wrap at the stored depth, and tifffile adds them at the dtype's
    is_planar = page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    pixels = np.ascontiguousarray(np.moveaxis(pixels, 0, -1)) if is_planar else pixels
    if _has_signed_chroma(page):
        size = dtype.itemsize // 2
        pixels = pixels.astype(f"u{size}").astype(dtype)
        pixels[..., 1:3] = pixels[..., 1:3].astype(f"i{size}")
    return pixels


def _mode(page: TiffPage, dtype: np.dtype) -> str:
    """Pillow's name, or one like it where Pillow has none: `RGB;16`, `L;float64`, `6 bands;16`."""
    bands = _BANDS.get((page.photometric, page.samplesperpixel), f"{page.samplesperpixel} bands")
    if bands == "YCbCr" and page.compression in _JPEG and page.planarconfig == PLANARCONFIG.CONTIG:
        bands = "RGB"  # as the decoder gives it
    if bands in ("RGBA", "LA") and tuple(page.extrasamples) == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        bands = bands[:-1] + "a"  # the colours are multiplied by the alpha
    if bands == "L" and dtype.name in _GREY_MODES:
        return _GREY_MODES[dtype.name]
    return bands if dtype == np.uint8 else f"{bands};{dtype.name.removeprefix('uint')}"


def _palette(colormap: np.ndarray) -> np.ndarray:
    """TIFF's colours have 16 bits, though some writers use only the low 8."""
    colours = colormap.T >> 8 if colormap.max() > 0xFF else colormap.T
    return np.pad(colours, ((0, max(256 - len(colours), 0)), (0, 0))).astype(np.uint8)


def _packing(page: TiffPage) -> Packing | None:
    terms = {"scale": np.ones(page.samplesperpixel), "offset": np.zeros(page.samplesperpixel)}
    for band, role, number in _GDAL_ITEM.findall(str(page.tags.valueof("GDAL_METADATA", ""))):
        terms[role][int(band)] = float(number)
    fill = float(str(page.tags.valueof("GDAL_NODATA") or "nan").replace(",", "."))
    packing = Packing(scale=terms["scale"], offset=terms["offset"], fills=() if np.isnan(fill) else (fill,))
    return packing if packing.is_scaled or packing.fills else None


def _exif(page: TiffPage) -> dict[str, Any]:
    texts = (tag for tag in page.tags if tag.dtype == tifffile.DATATYPE.ASCII or tag.name == "Orientation")
    tags = {tag.name: tag.value for tag in reversed(list(texts))}
    for directory in ("ExifTag", "GPSTag"):
        if isinstance(members := page.tags.valueof(directory), dict):
            tags |= members
    for name in ("GPSLatitude", "GPSLongitude"):
        if isinstance(terms := tags.get(name), tuple) and len(terms) == 6:
            tags[name] = [
                above / below if below else np.nan for above, below in zip(terms[::2], terms[1::2], strict=True)
            ]
    return tags
