"""The fields that every kind of image has beside its pixels: its size, and its EXIF data."""

from collections.abc import Mapping, Sequence
from typing import Any

from forcebody_meta.formats.fields import Fields, snake_case

_TEXT_TAGS = (
    *("Artist", "Copyright", "ImageDescription", "Make", "Model", "Software", "DateTime", "HostComputer"),
    *("DateTimeOriginal", "CameraOwnerName", "BodySerialNumber"),
)
PIXELS = "The pixels, as stored."
PALETTE = "The colour of each index in `image`."
FRAMES = "Every frame or page."


def add_size(fields: Fields, *, width: int, height: int, mode: str) -> None:
    fields.add("width", width, "", "The width in pixels.")
    fields.add("height", height, "", "The height in pixels.")
    fields.add("mode", mode, "", "Pillow's name for the kind of pixel, such as RGB or L.")


def add_exif(fields: Fields, tags: Mapping[str, Any]) -> None:
    """`tags` are by their names in the standard. A coordinate is degrees, minutes and seconds."""
    for name in _TEXT_TAGS:
        if isinstance(text := tags.get(name), str):
            fields.add_detail(f"exif_{snake_case(name)}", text.strip("\0 "), f"EXIF's {name}.")
    if isinstance(turn := tags.get("Orientation"), int):
        fields.add_detail("exif_orientation", int(turn), "How a viewer turns the pixels; 1 leaves them as they are.")
    for name, negative in ("Latitude", "S"), ("Longitude", "W"):
        if isinstance(parts := tags.get(f"GPS{name}"), Sequence) and len(parts) == 3:
            sign = -1 if tags.get(f"GPS{name}Ref") == negative else 1
            degrees = sign * sum(float(part) / 60**i for i, part in enumerate(parts))
            fields.add_detail(f"gps_{name.lower()}", degrees, "Where the picture was taken.", unit="deg")
