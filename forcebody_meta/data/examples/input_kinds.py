"""What the values show of a pool's inputs: that their order is free, or that another column belongs to them."""

import re
from collections.abc import Iterable

import numpy as np

from forcebody_meta.data.infer.options import as_text
from forcebody_meta.data.infer.role_names import plain_name
from forcebody_meta.data.tables.parts import way_to

from .pools import Pool

_NUMBERED = re.compile(r"(.+)_(?:\d|[ab])")
_CLASSES_OF_INFERENCE = 3  # entailment, neutral and contradiction, under whatever names
_SAMPLE_ROWS = 200
_MOSTLY = 0.7
_FEWEST_SUBJECTS = 5


def are_swappable(pool: Pool) -> bool:
    """Two texts such as `sent0` and `sent1`. Not where one is to follow from the other: swapped, that is a new item."""
    if pool.roles.are_features or len(pool.roles.inputs) != 2:
        return False
    first, second = (_NUMBERED.fullmatch(plain_name(name)) for name in pool.roles.inputs)
    if not first or not second or first[1] != second[1]:
        return False
    classes = pool.labels.names
    return len(classes) != _CLASSES_OF_INFERENCE and not any("entail" in name.lower() for name in classes)


def text_columns(pool: Pool, names: Iterable[str]) -> list[str]:
    columns = {name: way_to(pool.members[0].table, name)[-1] for name in pool.shared(list(names))}
    return [name for name, column in columns.items() if column.type == "text" and column.is_flat]


def subject_columns(pool: Pool) -> list[str]:
    """Those that quote the input, and so say whom or what of it the row asks about."""
    inputs = [] if pool.roles.are_features else text_columns(pool, pool.roles.inputs)
    names = text_columns(pool, [*pool.roles.others, *pool.roles.groups]) if inputs else []
    if not names:
        return []
    sample = np.arange(0, pool.rows, pool.rows // _SAMPLE_ROWS + 1)
    rows = [[as_text(value).casefold() for value in row] for row in pool.values([*names, *inputs], sample)]

    def quotes(at: int) -> bool:
        quoted = [row[at] for row in rows if row[at] and any(row[at] in text for text in row[len(names) :])]
        return len(quoted) >= _MOSTLY * len(rows) and sum(len(text) > 1 for text in set(quoted)) >= _FEWEST_SUBJECTS

    return [name for at, name in enumerate(names) if quotes(at)]
