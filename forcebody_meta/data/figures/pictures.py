"""A column of an expression as a chart."""

from typing import Any

from forcebody_meta.data.pictures import charts
from forcebody_meta.data.pictures.canvas import Panel
from forcebody_meta.data.tables import queries

from .columns import Values
from .functions import as_cell
from .values import FigureError

_MOST_LABELS = 10_000


def chart_of(column: Any, unit: str) -> Panel:
    """Numbers make a histogram, and anything else bars. Missing values are left out."""
    if not isinstance(column, Values):
        raise FigureError("A chart needs a column.", "Name one, as in `trials.activity` or `recordings.grf.max`.")
    if not column.ask(queries.present):
        raise FigureError("The column has no value to chart.")
    if column.type in ("integer", "float", "decimal"):
        column.require_sound()
        bins = charts.binned(lambda: column.ask(queries.floats), is_whole=column.type == "integer")
        if bins is None:
            raise FigureError("The column has no finite number to chart.")
        return charts.histogram(*bins, unit)
    counts = column.ask(queries.counts, _MOST_LABELS)
    if counts is None:
        raise FigureError(f"The column has more than {_MOST_LABELS:,} different values.", "Chart a column of labels.")
    return charts.bars({str(v).lower() if isinstance(v, bool) else as_cell(v): n for v, n in counts.items()})
