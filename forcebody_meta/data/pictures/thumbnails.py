"""Small images as `data:` addresses. They are always encoded anew, so none carries a file's own bytes or headers."""

import base64
import io
import warnings

import numpy as np
from PIL import Image

from forcebody_meta.data.recordings.lazy import LazyArray

_SIDE = 128
_MOST_PIXELS = 30_000_000
_PLAIN_FORMATS = ("PNG", "JPEG", "GIF", "BMP")


def of_array(
    array: np.ndarray, palette: np.ndarray | None = None, depth_last: bool = False, side: int = _SIDE
) -> str | None:
    """Of a volume or a stack, the slice with the most in it."""
    if array.ndim < 2 or not array.size or array.dtype.kind not in "biuf":
        return None
    if palette is not None and array.ndim == 2 and array.dtype == np.uint8:
        array = palette[array]
    while array.ndim > (3 if array.shape[-1] <= 4 and not (depth_last and array.ndim == 3) else 2):
        slices = np.moveaxis(array, -1, 0) if depth_last else array
        array = slices[np.nan_to_num(slices.reshape(len(slices), -1).sum(1, dtype=float)).argmax()]
    if array.ndim == 3:
        array = array[:, :, :3] if array.shape[2] >= 3 else array[:, :, 0]
    step = max(max(array.shape[:2]) // (4 * side), 1)
    array = array[::step, ::step]
    if array.dtype != np.uint8 or array.max() < 32:  # such as a mask of a few classes
        numbers = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0).astype(float)
        array = (255 * (numbers - numbers.min()) / (np.ptp(numbers) or 1)).astype(np.uint8)
    return _encoded(Image.fromarray(np.ascontiguousarray(array)), side)


def of_video(video: LazyArray, count: int, *, rotation: int = 0, is_mirrored: bool = False) -> dict[int, str]:
    """Of `count` frames spread through it, by their numbers, as a player shows them. The others stay encoded."""
    numbers = sorted({(2 * part + 1) * len(video) // (2 * count) for part in range(count)})
    upright = (np.rot90(frame[:, ::-1] if is_mirrored else frame, round(rotation / 90)) for frame in video[numbers])
    return {number: image for number, frame in zip(numbers, upright, strict=True) if (image := of_array(frame))}


def of_bytes(content: bytes) -> str | None:
    """None if it is no image, or a damaged one."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_PLAIN_FORMATS) as image:
            return _encoded(image.convert("RGB")) if image.width * image.height <= _MOST_PIXELS else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _encoded(image: Image.Image, side: int = _SIDE) -> str:
    image.thumbnail((side, side))
    image.info.clear()
    buffer = io.BytesIO()
    kind = "png" if max(image.size) <= 64 else "jpeg"
    image.save(buffer, kind, quality=80)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
