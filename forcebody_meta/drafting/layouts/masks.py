"""Images with masks: in a folder such as `masks/` or `Ground_Truth/`, or with a suffix such as `_mask`."""

import io
import re
import warnings

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.infer.partners import folder_of
from forcebody_meta.drafting.grouping import grouped

from .photos import Labels, Photos, evenly, merged, without_splits

_PATH_COLUMN = re.compile(r"(mask|seg|label|image|img)\w*(path|file)|file_?name|^masks?$", re.I)
_MOST_TABLES = 20
_FEW_COLOURS = 32
_SHARE_IN_FEW_COLOURS = 0.8  # a mask saved as JPEG has stray colours along its edges
_SIDE = 128


def find(photos: Photos) -> list[Labels]:
    is_photo = set(photos.images.paths)
    masks = [path for path in photos.every_image if path not in is_photo]
    groups = []
    for paths in grouped(masks, lambda path: without_splits(folder_of(path))):
        pairs = photos.images.pair(paths, are_masks=True)
        sample = evenly(list(pairs))
        are_masks = 2 * sum(_is_mask_of(photos, pairs[image], image) for image in sample) > len(sample)
        if 2 * len(pairs) >= len(paths) and (are_masks or photos.folder.is_named):
            name = without_splits(folder_of(paths[0])).strip("/").rpartition("/")[2].strip("_- ")
            groups.append(Labels(name=name, format=None, paths=paths, images=set(pairs)))
    return list(merged(groups))


def is_listed_in_a_table(photos: Photos) -> bool:
    """Then that table is the dataset, and the general inference ties the files to it."""
    tables = photos.ending_in(".csv", ".tsv", ".jsonl", ".parquet")[:_MOST_TABLES]
    return any(_PATH_COLUMN.search(name) for probe in photos.folder.probes(tables) for name in probe.names)


def _is_mask_of(photos: Photos, mask: str, photo: str) -> bool:
    """A folder `gt` may as well hold clean photos, and a folder `mask` faces that wear one."""
    from PIL import Image

    read = photos.folder.store.read_metadata
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(read(mask))) as image:
            small = image.resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
            counts = sorted(count for count, _ in small.convert("RGB").getcolors(_SIDE**2) or ())
            if sum(counts[-_FEW_COLOURS:]) >= _SHARE_IN_FEW_COLOURS * _SIDE**2:
                return True
            with Image.open(io.BytesIO(read(photo))) as other:
                return len(image.getbands()) < len(other.getbands())
    except (OSError, ValueError, SyntaxError, Unreadable, Image.DecompressionBombError):
        return True  # such as a TIFF of many bands. Its name must do
