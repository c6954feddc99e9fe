"""A figure is never made of numbers that are no measurements in one unit. Each guard raises FigureError."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from forcebody_meta.core.text import counted, in_words
from forcebody_meta.data.profiles.missing_codes import may_be_code, stands_apart
from forcebody_meta.data.tables import queries

from .columns import Values
from .values import FigureError

_FEWEST_OTHERS = 3  # values, before a high one such as 99 stands apart from them


def require_no_codes(column: Values) -> None:
    """Only the least and the greatest value can be a code that lies apart from the rest."""
    if column.type not in ("integer", "float", "decimal"):
        return
    ends = {float(end) for end in column.ask(queries.extremes) if end is not None}
    codes = sorted(end for end in ends if math.isfinite(end) and may_be_code(end))
    for code in codes:
        least, greatest, others = math.inf, -math.inf, 0
        for numbers in map(np.asarray, column.in_all_rows().ask(queries.floats)):
            rest = numbers[~np.isin(numbers, [n for n in np.unique(numbers) if n * code > 0 and may_be_code(n)])]
            least, greatest = rest.min(initial=least), rest.max(initial=greatest)
            others += len(rest)
        if others >= (1 if code < 0 else _FEWEST_OTHERS) and stands_apart(code, least, greatest):
            fix = (
                f"Give the column `missing: {code:g}`, or leave such rows out with `where`. "
                "If it is a true value, give the column a `range` that has it."
            )
            raise FigureError(f"`{column.name}` holds {code:g}, which looks like a code for a missing value.", fix)


def require_one_unit(field: str, files_by_unit: Mapping[str, Sequence[int]], selected: np.ndarray | None) -> None:
    counts = {
        unit: len(files) if selected is None else int(np.isin(files, selected).sum())
        for unit, files in files_by_unit.items()
    }
    if sum(map(bool, counts.values())) > 1:
        units = in_words(f"`{unit}` in {counted(count, 'file')}" for unit, count in counts.items() if count)
        raise FigureError(f"`{field}` is in {units}.", "Convert the files, or make a set for each unit.")
