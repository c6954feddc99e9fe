"""The least, the greatest and the mean of a numeric column."""

import math
from typing import NamedTuple

import numpy as np

from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table


class Summary(NamedTuple):
    minimum: float
    maximum: float
    mean: float


def is_numeric(table: Table, name: str) -> bool:
    column = table.columns.get(name)
    return column is not None and column.type in ("integer", "float") and not column.depth


def summary(table: Table, name: str) -> Summary | None:
    """In one pass. None if the column has no values, or one that is infinite."""

    def measure() -> list[float] | None:
        ends, sums, count = [], [], 0
        for array in queries.present_values(table, name):
            if len(values := array.to_numpy()):
                ends += [values.min().item(), values.max().item()]
                with np.errstate(all="ignore"):
                    sums.append(values.sum(dtype="float64").item())
                count += len(values)
        if not count or not math.isfinite(sum(sums)):
            return None
        return [min(ends), max(ends), sum(sums) / count]

    found = table.answers.plain(("summary", name), measure)
    return Summary(*found) if found else None
