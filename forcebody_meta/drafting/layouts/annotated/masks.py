"""Images with masks: in a folder such as `masks/` or `Ground_Truth/`, or with a suffix such as `_mask`."""

import io
import warnings
from functools import cache
from os.path import commonprefix

import numpy as np

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.infer.partners import Images, folder_of, mask_words, name_suffix
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.storage.base import Store

from .labels import Labels, evenly, families, home_of, merged

_FEW_COLOURS = 32
_SHARE_IN_FEW_COLOURS = 0.8  # a mask saved as JPEG has stray colours along its edges
_SIDE = 128


def masks_among(images: list[str], store: Store, *, trusts_names: bool) -> list[Labels]:
    """Those that are named like masks, each have a plainer image of their name, and look like masks."""
    shared = len(folder_of(commonprefix(images)))  # so that a folder `road-seg` around all says nothing
    in_folder = cache(lambda folder: len(mask_words(folder)))

    def weight(path: str) -> int:
        folder, _, name = path[shared:].rpartition("/")
        return in_folder(folder) + len(mask_words(name))

    plainest, *heavier = sorted(grouped(images, weight), key=lambda paths: weight(paths[0])) or [[]]
    photos, columns = plainest, list[Labels]()
    for candidates in heavier:  # `segmentation/images` weighs more than `images`, and is the photos of `masks`
        found = _with_partners(candidates, Images(photos), store)
        columns += [labels for labels in found if trusts_names or _look_like_masks(labels, store)]
        masks = {path for labels in columns for path in labels.paths}
        photos = [*photos, *(path for path in candidates if path not in masks)]
    return sorted(columns, key=lambda labels: (-len(labels.images), "mask" not in labels.name.lower()))


def _with_partners(candidates: list[str], photos: Images, store: Store) -> list[Labels]:
    columns = []
    for alike in grouped(candidates, name_suffix):
        groups = []
        for paths in families(alike):
            pairs = photos.pair(paths, are_masks=True)
            if 2 * len(pairs) >= len(paths):
                name = name_suffix(paths[0]) or home_of(paths[0]).strip("/").rpartition("/")[2]
                groups.append(Labels(name=name.strip("_- "), format=None, paths=paths, images=set(pairs)))
        columns += merged(groups, store)
    return columns


def _look_like_masks(labels: Labels, store: Store) -> bool:
    """A folder `gt` may as well hold clean photos, and a folder `mask` faces that wear one."""
    sample = evenly(labels.paths)
    return 2 * sum(_is_mask(path, min(labels.images), store) for path in sample) > len(sample)


def _is_mask(path: str, photo: str, store: Store) -> bool:
    """It has few colours, or is a grey matte beside colour photos."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(store.read_metadata(path))) as image:
            small = image.resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
            pixels = np.asarray(small).reshape(_SIDE**2, -1)
            counts = np.sort(np.unique(pixels, axis=0, return_counts=True)[1])
            if sum(counts[-_FEW_COLOURS:]) >= _SHARE_IN_FEW_COLOURS * _SIDE**2:
                return True
            with Image.open(io.BytesIO(store.read_metadata(photo))) as other:
                return image.mode == "L" and len(other.getbands()) > 1
    except (OSError, ValueError, SyntaxError, Unreadable, Image.DecompressionBombError):
        return True  # such as a TIFF of many bands. Its name must do
