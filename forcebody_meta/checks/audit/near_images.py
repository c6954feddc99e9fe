"""Images that are copies of others but for their size, their encoding or a mirror."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.checks.tally import LEAK_FIX
from forcebody_meta.checks.values.copies import equal_files
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.examples import similar_images
from forcebody_meta.data.examples.collection import is_image
from forcebody_meta.data.examples.identity import firsts_of
from forcebody_meta.data.examples.pools import TRAIN, Pool, are_apart, rank_of
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.profiles.row_digests import cell_digests
from forcebody_meta.data.tables.parts import is_embedded_file, way_to
from forcebody_meta.storage.paths import stem

_IMAGES_A_TASK = 64
_SERIES = 0.25  # the share of images from which near copies are how they were taken, as frames are
_FEWEST_IN_A_SERIES = 10
# Roboflow keeps a photo's name in each variant: night_road_380_jpg.rf.<hash>.jpg is of road_380.jpg.
_EXPORTED = re.compile(r"([^\W_]*[-_ ]?\d+)[-_]*(?:jpe?g|png)\.rf\.[0-9a-f]{32}\.", re.I)
_MOST_VARIANTS = 8


class _Image(NamedTuple):
    source: str  # its set or its column
    place: Any  # its path, or its row
    split: str | None
    label: str | None
    content: int  # equal for the exact copies that other rules report


@dataclass
class _Gallery:
    images: list[_Image]
    prints: np.ndarray
    pool: Pool | None = None  # whose cells they are

    def affected(self, matches: Sequence[similar_images.Match]) -> list[Affected]:
        places, partners = ([self.images[match[side]].place for match in matches] for side in (0, 1))
        if self.pool:
            return self.pool.affected(places, [self.images[0].source], partners)
        return [Affected.of_files(places, partners)]


def near_images(inspection: Inspection) -> Results:
    for gallery in (*_of_files(inspection), *_of_cells(inspection)):
        yield Examined(int((gallery.prints["contrast"] > 0).sum()), "image")
        yield from _findings(inspection.contents, gallery)


def _of_files(inspection: Inspection) -> Iterator[_Gallery]:
    images: list[_Image] = []
    labels = inspection.examples.labels_of_files
    masks = inspection.examples.masks
    for cohort in inspection.cohorts.values():
        files = [at for at, path in enumerate(cohort.paths) if is_image(path) and path not in masks]
        firsts = {file: group[0] for group, _ in equal_files(cohort) for file in group} if files else {}
        start = len(images)
        for file in files:
            path = cohort.paths[file]
            split = cohort.splits[file] if cohort.splits else split_in(path)
            images.append(_Image(cohort.name, path, split, labels.get(path), hash((start, firsts.get(file, file)))))
    if len(images) > 1:
        recordings = [inspection.recording(image.place) for image in images]
        tasks = [recordings[at : at + _IMAGES_A_TASK] for at in range(0, len(images), _IMAGES_A_TASK)]
        pool = inspection.contents.store.cluster_for(one.entry for one in recordings) or inspection.pool
        parts = (pool.map if pool else map)(similar_images.fingerprints, tasks)
        yield _Gallery(images, similar_images.gathered(_told(inspection, parts, len(images)), len(images)))


def _told(inspection: Inspection, parts: Iterator[np.ndarray], total: int) -> Iterator[np.ndarray]:
    for number, part in enumerate(parts):
        inspection.progress("Comparing images", number * _IMAGES_A_TASK + len(part), total)
        yield part


def _of_cells(inspection: Inspection) -> Iterator[_Gallery]:
    for pool in inspection.examples.pools:
        table = pool.members[0].table
        for name in (name for name in pool.roles.inputs if is_embedded_file(way_to(table, name)[-1])):
            cells = (cell.get("bytes") if isinstance(cell, dict) else cell for (cell,) in pool.values([name]))
            batches = iter(lambda cells=cells: list(islice(cells, _IMAGES_A_TASK)), [])  # type: ignore[misc]
            prints = similar_images.gathered(map(similar_images.fingerprints, batches), pool.rows)
            if prints["contrast"].any():
                contents = firsts_of(np.concatenate([cell_digests(array) for (array,) in pool.arrays([name])]))
                labels = [*pool.labels.names, None] if len(pool.roles.inputs) == 1 else None
                images = [
                    _Image(name, row, pool.split_of(row), labels and labels[pool.labels.codes[row]] or None, content)
                    for row, content in enumerate(contents.tolist())
                ]
                yield _Gallery(images, prints, pool)


def _findings(contents: Contents, gallery: _Gallery) -> Iterator[Finding]:
    images = gallery.images
    ranks = np.array([rank_of(image.split) for image in images])
    across: dict[int, similar_images.Match] = {}
    within: dict[int, similar_images.Match] = {}
    conflicts: dict[int, similar_images.Match] = {}
    originals = firsts_of(np.array([image.content for image in images]), ranks).tolist()
    variants = similar_images.variants(gallery.prints, _of_one_photo(images, ranks))
    for match in chain(similar_images.matches(gallery.prints, ranks), variants):
        image, original = images[match.image], images[match.original]
        if image.content == original.content:
            continue
        if image.label and original.label and image.label != original.label:
            if match.is_mirrored:  # as a left hand is of a right one
                continue
            conflicts.setdefault(match.image, match)
        if are_apart(image.split, images[originals[match.image]].split):  # `split-leak` has it
            continue
        if are_apart(image.split, original.split):
            across.setdefault(match.image, match)
        elif image.split == original.split and match.image not in conflicts and not _are_versions(image, original):
            within.setdefault(match.image, match)
    by_split = defaultdict(list)
    for _, match in sorted(across.items()):
        by_split[images[match.image].split].append(match)
    for split, matches in by_split.items():
        sources = " or ".join(sorted({str(images[match.original].split) for match in matches}))
        says = f"nearly the same as one in {sources}.{_mirrored(matches)}"
        total = sum(image.split == split for image in images)
        affected = gallery.affected(matches)
        yield from cause(
            contents, "near-copy", affected, total=total, noun=f"{split} image", says=_is(says), fix=LEAK_FIX
        )
    matches = [match for image, match in sorted(within.items()) if image not in across]
    is_series = len(matches) >= max(_SERIES * len(images), _FEWEST_IN_A_SERIES)
    is_usual = is_series or all(ranks[match.image] == TRAIN for match in matches)
    says = f"nearly the same as another.{_mirrored(matches)}"
    yield from cause(
        contents,
        "near-copy",
        gallery.affected(matches),
        total=len(images),
        noun="image",
        says=_is(says),
        severity="note" if is_usual else "",
    )
    yield from cause(
        contents,
        "label-conflict",
        gallery.affected([match for _, match in sorted(conflicts.items())]),
        total=sum(image.label is not None for image in images),
        noun="image",
        says=_is("nearly the same as one with another label."),
        assumed=gallery.pool.roles.assumed("label") if gallery.pool else "",
        severity="note" if is_series else "",
    )


def _of_one_photo(images: list[_Image], ranks: np.ndarray) -> np.ndarray:
    """Pairs across splits, by their names."""
    families: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for at in np.argsort(ranks, kind="stable").tolist():
        if isinstance(path := images[at].place, str) and (name := _EXPORTED.search(path)):
            earlier = families[name[1]][:_MOST_VARIANTS]
            pairs += [(at, other) for other in earlier if are_apart(images[at].split, images[other].split)]
            families[name[1]].append(at)
    return np.array(pairs, np.int64).reshape(-1, 2)


def _are_versions(image: _Image, other: _Image) -> bool:
    """Such as a photo and its thumbnail, in folders side by side."""
    if image.source != other.source:
        return True
    return isinstance(image.place, str) and image.label == other.label and _share_a_name(image.place, other.place)


def _share_a_name(path: str, other: str) -> bool:
    return stem(path) == stem(other) and path.rpartition("/")[0] != other.rpartition("/")[0]


def _is(predicate: str) -> tuple[str, str]:
    return f"is {predicate}", f"are {predicate}"


def _mirrored(matches: Sequence[similar_images.Match]) -> str:
    count = sum(match.is_mirrored for match in matches)
    return f" Mirrored: {count:,}." if count else ""
