"""The depths of PNG that Pillow changes: it cuts colour of 16 bits to 8, and stretches grey of 2 or 4 bits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from forcebody_meta.formats.recording import Content

_DEPTH_AND_COLOUR = slice(24, 26)  # in IHDR, which is always the first chunk
_GREY = 0
_BANDS = {2: "RGB", 4: "LA", 6: "RGBA"}  # by colour type


class Exact(NamedTuple):
    mode: str
    dtype: np.dtype
    shape: tuple[int, ...]
    pixels: Callable[[], np.ndarray]


def exact_png(image: Image.Image, content: Content) -> Exact | None:
    """None where Pillow gives the stored values."""
    if image.format != "PNG":
        return None
    depth, colour = content[_DEPTH_AND_COLOUR]
    size = image.height, image.width
    if colour == _GREY and depth in (2, 4):
        stretch = 255 // (2**depth - 1)
        return Exact(f"L;{depth}", np.dtype(np.uint8), size, lambda: np.array(image) // stretch)
    if colour in _BANDS and depth == 16:
        bands = len(_BANDS[colour])
        return Exact(f"{_BANDS[colour]};16", np.dtype(np.uint16), (*size, bands), lambda: _decoded(content, bands))
    return None


def _decoded(content: Content, bands: int) -> np.ndarray:
    import imagecodecs

    try:
        pixels = imagecodecs.png_decode(content[:])
    except imagecodecs.PngError as error:
        raise ValueError(error) from None
    return np.ascontiguousarray(pixels[..., :bands])  # libpng makes a band of a transparent colour
