"""A README's total for the whole dataset, such as "a dataset of 183 images", where there is no Croissant file."""

import re
from collections import Counter
from collections.abc import Iterator

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import counted
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.data.examples.collection import is_image
from forcebody_meta.data.tables import queries

from .named_counts import named_counts
from .stated_figures import totals

_OF_IMAGES = re.compile("images|photos|photographs|pictures", re.I)
_NEAR = 0.75  # further off, the folder is a part of the dataset, or the number counts something else
_FEWEST = 20
_MOST_COLUMNS = 50


def false_totals(evidence: Evidence) -> Results:
    published = evidence.published
    if not isinstance(published, Draft) or not published.readme:
        return
    for total in totals(published.readme.body):
        number, is_of_images = int(total.number.replace(",", "")), bool(_OF_IMAGES.fullmatch(total.name))
        counts = list(_image_counts(evidence) if is_of_images else _row_counts(evidence, published))
        if not counts or not counts[0] or number < _FEWEST:
            continue
        if any(_fits(number, count) for count in counts):
            yield Examined(1, "claim")
        elif _NEAR <= number / counts[0] <= 1 / _NEAR:
            yield Examined(1, "claim")
            truth = counted(counts[0], "image" if is_of_images else "row")
            line = published.readme.body_line + total.line
            yield Finding("false-claim", f'It says "{total.words}", and the folder has {truth}.', CARD, line)


def _fits(number: int, count: int) -> bool:
    """A number that ends in zeros may be rounded or cut short."""
    unit = 10 ** (len(str(number)) - len(str(number).rstrip("0")))
    return abs(number - count) < (unit if unit >= 100 else 1)


def _image_counts(evidence: Evidence) -> Iterator[int]:
    """That of the dataset first, and then all else that the number could mean."""
    contents, masks = evidence.contents, evidence.inspection.examples.masks
    images = {path for paths in contents.members.values() for path in paths if is_image(path)}
    yield len(images - masks)
    everywhere = list(filter(is_image, evidence.store.files))
    yield from (len(images), len(everywhere))
    yield from Counter(p[: slash.start()] for p in everywhere for slash in re.finditer("/", p)).values()
    yield from (len(paths) for paths in contents.members.values())


def _row_counts(evidence: Evidence, draft: Draft) -> Iterator[int]:
    """Likewise. There are none unless the folder is one benchmark that was read whole."""
    pools = [pool for pool in evidence.inspection.examples.pools if pool.roles.inputs]
    if len(pools) != 1 or draft.unread_data:
        return
    (pool,) = pools
    tables = [member.table for member in pool.members]
    if any(column.depth and column.parts for table in tables for column in table.columns.values()):
        return  # a row may hold several of what is counted
    yield from (pool.rows, pool.rows + len(tables), int((pool.labels.codes >= 0).sum()))
    yield from (pool.rows - rows for rows in Counter(pool.splits.codes.tolist()).values())
    yield sum(table.rows for table in evidence.tables.values())
    for count in (count for counts in named_counts(evidence.inspection).values() for count in counts):
        yield from (count.rows, count.total)
    for name in list(tables[0].flat)[:_MOST_COLUMNS]:
        yield sum(queries.distinct(table, name) for table in tables if name in table.flat)
