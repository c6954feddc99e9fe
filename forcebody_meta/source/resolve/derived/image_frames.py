"""The size of each image as it is stored, and as a viewer shows it after following its EXIF orientation."""

from typing import NamedTuple

from forcebody_meta.data.objects import SIDEWAYS
from forcebody_meta.data.scan.scanner import read_scalars
from forcebody_meta.formats.annotations.records import Size

from .rows import Files

_ORIENTATION = "exif_orientation"


class Frame(NamedTuple):
    stored: Size
    orientation: int = 1

    @property
    def upright(self) -> Size:
        width, height = self.stored
        return (height, width) if self.orientation in SIDEWAYS else self.stored

    def turned(self, x: float, y: float) -> tuple[float, float]:
        """Where a stored point of a sideways image is shown."""
        width, height = self.stored
        return height - y if self.orientation in (6, 7) else y, width - x if self.orientation in (7, 8) else x


def frames_of(paths: list[str], files: Files) -> dict[str, Frame]:
    """Of those that can be read. The scan has the sizes, so only a file with an orientation is opened again."""
    frames, oriented = {}, []
    for path in paths:
        layout = files.facts[path].layout
        shape = next((shape for name, _, shape in layout.fields() if name == "image"), ()) if layout else ()
        if layout and len(shape) >= 2:
            frames[path] = Frame((shape[1], shape[0]))
            if _ORIENTATION in layout.outline:
                oriented.append(path)
    details = read_scalars(files.store, files.facts, oriented, [_ORIENTATION], files.cache)
    for path, detail in zip(oriented, details, strict=True):
        frames[path] = Frame(frames[path].stored, detail[_ORIENTATION] or 1)
    return frames
