"""An image with its boxes, as SVG over a thumbnail. The names of the classes stay text."""

import base64
import io
import warnings
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from .canvas import COLOURS

_SIDE = 320
_MOST_PIXELS = 50_000_000
_MOST_LETTERS = 24
_FONT = 11
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
_FAULTY = "#ff1744"


class Box(NamedTuple):
    place: np.ndarray  # x, y, width and height, in pixels of the upright image
    name: str
    is_faulty: bool


def draw_boxes(content: bytes, boxes: Iterable[Box], colours: dict[str, str]) -> str | None:
    """None if the image cannot be read. `colours` gains each new class, so that it looks the same in every picture."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as stored:
            if stored.width * stored.height > _MOST_PIXELS:
                return None
            image = (ImageOps.exif_transpose(stored) or stored).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    scale = _SIDE / max(image.size)
    width, height = (max(round(side * scale), 1) for side in image.size)
    parts = [f'<image href="{_address(image)}" width="{width}" height="{height}" preserveAspectRatio="none"/>']
    for box in boxes:
        x, y, across, down = box.place * scale
        colour = colours.setdefault(box.name, COLOURS[len(colours) % len(COLOURS)])
        if box.is_faulty:
            colour = _FAULTY
            centre = f'cx="{np.clip(x + across / 2, 0, width):.1f}" cy="{np.clip(y + down / 2, 0, height):.1f}"'
            parts.append(f'<circle {centre} r="10" fill="none" stroke="{colour}" stroke-width="3"/>')
        parts.append(  # SVG draws nothing for a box without area, and that is the one to see
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(across, 1):.1f}" height="{max(down, 1):.1f}" '
            f'fill="none" stroke="{colour}" stroke-width="2"/>'
            f'<text x="{max(x, 0) + 2:.1f}" y="{max(y, 0) + _FONT:.1f}" '
            f'style="font:{_FONT}px sans-serif;fill:#fff;stroke:#000;stroke-width:2.5;paint-order:stroke">'
            f"{escape(box.name[:_MOST_LETTERS])}</text>"
        )
    return f'<svg viewBox="0 0 {width} {height}" style="width:100%;max-width:{width}px">{"".join(parts)}</svg>'


def _address(image: Image.Image) -> str:
    """Encoded anew, so that it carries none of the file's headers."""
    image.thumbnail((_SIDE, _SIDE))
    image.info.clear()
    buffer = io.BytesIO()
    image.save(buffer, "jpeg", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
