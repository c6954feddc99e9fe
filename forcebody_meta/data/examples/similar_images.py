"""Images that are re-saved, resized or mirrored. A perceptual hash proposes, and small thumbnails decide."""

import io
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from forcebody_meta.core.findings import CannotRun, Unreadable
from forcebody_meta.data.recordings.opening import Recording, opened
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.formats.recording import Damaged

_SIDE = 32
_PLAIN_FORMATS = ("PNG", "JPEG", "GIF", "BMP")  # the others' libraries run behind the guard
_SMALLEST_SIDE = 16
_SMALL_SIDE = 48  # below it, different images of one class are often very alike
_LEAST_CONTRAST = 2.0
_ORDERS, _WINDOW = 24, 3
_MOST_BITS = 12
_MOST_CANDIDATES = 8  # of one image
_REFERENCES = 256
_PAIRS_AT_A_TIME = 2000
# Distances are 1 less the correlation of two thumbnails.
_SAME, _SAME_IF_SMALL, _NEAR = 0.002, 0.005, 0.04
_NEAR_IF_NAMED_ALIKE = 0.15
_CLOSER = 10  # than the images that only look alike

Fingerprint = np.dtype(
    [
        ("hashes", "u8", 3),  # as it is, mirrored and upside down
        ("grey", "u1", (_SIDE, _SIDE)),
        ("tint", "f4", 2),
        ("contrast", "f4"),  # 0 for an image that is blank, tiny or unreadable
        ("is_small", "?"),
    ]
)
_CONTRAST_FACTOR = 1.3
_TINT_SLACK = 2  # by which the tints of two copies may always differ
_TINT_SHARE = 0.15  # of the contrast, by which they may differ on top of that


class Match(NamedTuple):
    image: int
    original: int
    is_mirrored: bool


def fingerprints(images: Sequence[Recording | bytes | None]) -> np.ndarray:
    """A worker's task. The rules on files report the ones that cannot be read."""
    found = np.zeros(len(images), Fingerprint)
    for place, source in enumerate(images):
        try:
            with warnings.catch_warnings(action="ignore"):  # of large images, and of odd EXIF data
                if source and (image := _opened(source)):
                    found[place] = _fingerprint(image)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Damaged, Unreadable, CannotRun):
            continue
    return found


def _opened(source: Recording | bytes) -> Image.Image | None:
    if isinstance(source, bytes):
        return Image.open(io.BytesIO(source), formats=_PLAIN_FORMATS)
    with opened(source) as file:
        if file.content[:2] not in (b"II", b"MM", b"RI"):
            return Image.open(io.BytesIO(file.content[:]), formats=_PLAIN_FORMATS)
    pixels = read_fields(source, ["image"]).get("image")
    if not isinstance(pixels, np.ndarray) or pixels.shape[2:] not in ((), (3,), (4,)) or pixels.ndim < 2:
        return None
    return Image.fromarray(pixels) if pixels.dtype == np.uint8 else _stretched(pixels)


def _stretched(pixels: np.ndarray) -> Image.Image:
    numbers = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    return Image.fromarray((255 * (numbers - numbers.min()) / (np.ptp(numbers) or 1)).astype(np.uint8))


def _fingerprint(image: Image.Image) -> tuple:
    from imagehash import phash

    side = min(image.size)
    image.draft("RGB", (2 * _SIDE, 2 * _SIDE))  # a JPEG is decoded at a fraction of its size
    if image.mode.startswith(("I", "F")):
        image = _stretched(np.asarray(image))
    ImageOps.exif_transpose(image, in_place=True)
    small = image.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=4)
    grey = small.convert("L")
    views = grey, ImageOps.mirror(grey), ImageOps.flip(grey)
    hashes = [np.packbits(phash(view).hash).view(np.uint64)[0] for view in views]
    red, green, blue = np.asarray(small).reshape(-1, 3).mean(0)
    contrast = float(np.asarray(grey).std()) if side >= _SMALLEST_SIDE else 0
    return hashes, np.asarray(grey), (red - green, blue - green), contrast, side < _SMALL_SIDE


def gathered(parts: Iterable[np.ndarray], count: int) -> np.ndarray:
    """In a temporary file, since each takes a kilobyte."""
    with tempfile.TemporaryFile() as file:
        prints, start = np.memmap(file, Fingerprint, "w+", shape=max(count, 1))[:count], 0
    for part in parts:
        prints[start : start + len(part)] = part
        start += len(part)
    return prints


def matches(prints: np.ndarray, ranks: np.ndarray) -> Iterator[Match]:
    """An image's closest first. An original has the lower rank, or else the lower position."""
    usable = np.flatnonzero(prints["contrast"] >= _LEAST_CONTRAST)
    if len(usable) < 2:
        return
    usable = usable[np.argsort(ranks[usable], kind="stable")]
    later, earlier, views = _candidates(np.array(prints["hashes"][usable]))
    images, originals = usable[later], usable[earlier]
    distances = np.zeros(len(images), np.float32)
    for at in range(0, len(images), _PAIRS_AT_A_TIME):
        part = slice(at, at + _PAIRS_AT_A_TIME)
        products = _unit(prints["grey"][images[part]], views[part]) * _unit(prints["grey"][originals[part]])
        distances[part] = 1 - products.sum(1)
    farthest = np.where(prints["is_small"][images] & prints["is_small"][originals], _SAME_IF_SMALL, _NEAR)
    close = np.flatnonzero((distances <= farthest) & _have_like_colours(prints, images, originals))
    rivals = _rival_distances(prints, usable, np.c_[images, originals], distances, close)
    close = close[_CLOSER * distances[close] <= rivals]
    for pair in close[np.argsort(distances[close], kind="stable")].tolist():
        yield Match(int(images[pair]), int(originals[pair]), bool(views[pair]))


def variants(prints: np.ndarray, pairs: np.ndarray) -> Iterator[Match]:
    """Of pairs whose names say that they come from one photo, those that look it, in any light or colour."""
    pairs = pairs[(prints["contrast"][pairs] >= _LEAST_CONTRAST).all(1)]
    for at in range(0, len(pairs), _PAIRS_AT_A_TIME):
        part = pairs[at : at + _PAIRS_AT_A_TIME]
        greys, originals = prints["grey"][part[:, 0]], _unit(prints["grey"][part[:, 1]])
        distances = np.array([1 - (_unit(greys, np.full(len(part), view)) * originals).sum(1) for view in range(3)])
        for pair in np.flatnonzero(distances.min(0) <= _NEAR_IF_NAMED_ALIKE):
            yield Match(int(part[pair, 0]), int(part[pair, 1]), bool(distances[:, pair].argmin()))


def _candidates(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Neighbours when the hashes are sorted by their bits, in several orders of the bits (Charikar's index)."""
    count, flat = len(hashes), hashes.T.ravel()
    bits, random = np.unpackbits(flat.view(np.uint8).reshape(-1, 8), axis=1), np.random.RandomState(0)
    pairs, apart = np.zeros(0, np.int64), np.zeros(0, np.uint8)
    for _ in range(_ORDERS):
        keys = np.ascontiguousarray(np.packbits(bits[:, random.permutation(64)], axis=1)).view(">u8").ravel()
        order = np.argsort(keys, kind="stable")
        one = np.concatenate([order[step:] for step in range(1, _WINDOW + 1)])
        other = np.concatenate([order[:-step] for step in range(1, _WINDOW + 1)])
        differing = np.bitwise_count(flat[one] ^ flat[other])
        is_kept = (differing <= _MOST_BITS) & (one % count != other % count) & (np.minimum(one, other) < count)
        one, other = one[is_kept], other[is_kept]
        later, earlier = np.maximum(one % count, other % count), np.minimum(one % count, other % count)
        found = (later * count + earlier) * 3 + np.maximum(one, other) // count
        pairs, places = np.unique(np.r_[pairs, found], return_index=True)
        apart = np.r_[apart, differing[is_kept]][places]
        best = np.lexsort((apart, pairs // (3 * count)))
        owners = pairs[best] // (3 * count)
        best = best[np.arange(len(best)) - np.searchsorted(owners, owners) < _MOST_CANDIDATES]
        pairs, apart = pairs[best], apart[best]
    return pairs // (3 * count), pairs // 3 % count, pairs % 3


def _unit(greys: np.ndarray, views: np.ndarray | None = None) -> np.ndarray:
    values = greys.astype(np.float32)
    if views is not None:
        values[views == 1] = values[views == 1][:, :, ::-1]
        values[views == 2] = values[views == 2][:, ::-1]
    values = values.reshape(len(values), _SIDE * _SIDE)
    values -= values.mean(1, keepdims=True)
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def _have_like_colours(prints: np.ndarray, images: np.ndarray, originals: np.ndarray) -> np.ndarray:
    contrasts = np.sort([prints["contrast"][images], prints["contrast"][originals]], axis=0)
    tints = np.abs(prints["tint"][images] - prints["tint"][originals]).max(1, initial=0)
    return (contrasts[1] <= _CONTRAST_FACTOR * contrasts[0]) & (tints <= _TINT_SLACK + _TINT_SHARE * contrasts[0])


def _rival_distances(
    prints: np.ndarray, usable: np.ndarray, pairs: np.ndarray, distances: np.ndarray, close: np.ndarray
) -> np.ndarray:
    """For each close pair, how near other images come to its two. Among pages or X-rays, that is very near."""
    references = usable[:: len(usable) // _REFERENCES + 1]
    units, involved = _unit(prints["grey"][references]), np.unique(pairs[close])
    neighbours: dict[int, dict[int, float]] = {}
    for at in range(0, len(involved), _PAIRS_AT_A_TIME):
        images = involved[at : at + _PAIRS_AT_A_TIME]
        for image, row in zip(images.tolist(), 1 - _unit(prints["grey"][images]) @ units.T, strict=True):
            nearest = np.argsort(row)[:_MOST_CANDIDATES]
            neighbours[image] = dict(zip(references[nearest].tolist(), row[nearest].tolist(), strict=True))
    for (image, original), distance in zip(pairs.tolist(), distances.tolist(), strict=True):
        for one, other in ((image, original), (original, image)):
            if one in neighbours:
                neighbours[one][other] = min(distance, neighbours[one].get(other, 2))
    found = np.ones(len(close))
    for place, pair in enumerate(pairs[close].tolist()):
        for image in pair:
            # The nearest may be one more copy, and so is any that is all but the same.
            rivals = sorted(d for other, d in neighbours[image].items() if other not in pair and d > _SAME)
            found[place] = min([found[place], *rivals[1:2]])
    return found
