"""Cuts an annotation file that serves many images down to those of a sample."""

from functools import partial

import numpy as np

from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.partners import Images
from forcebody_meta.data.objects import IMAGE_NAME, IMAGE_PATH
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.source.specs import DeriveSpec, patterns_of
from forcebody_meta.storage.paths import matching


def shortened_annotations(recipe: DeriveSpec, contents: Contents, table: Table, rows: np.ndarray) -> dict[str, bytes]:
    """By path. Copied whole, each would give the sample a row for every image that it lacks."""
    naming = [name for name in (IMAGE_PATH, IMAGE_NAME) if name in table.flat]
    shared = [(shorten, s) for s in recipe.annotations.values() if (shorten := ANNOTATION_FORMATS[s.format].shorten)]
    if not shared:
        return {}
    images = Images(matching(patterns_of(recipe.images), contents.facts))
    drawn = {name for names in table.where(rows).tuples(naming) for name in names}
    shortened = {}
    for shorten, spec in shared:
        for path in matching(patterns_of(spec.files), contents.facts):
            with contents.store.open(path) as file:
                shortened[path] = shorten(file.read(), partial(_is_drawn, drawn, images, path))
    return shortened


def _is_drawn(drawn: set[str], images: Images, path: str, file_name: str) -> bool:
    return (images.named(file_name, path) or file_name) in drawn
