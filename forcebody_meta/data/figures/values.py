"""What expressions compute with, and how results are printed."""

import math
import re
from decimal import Decimal
from typing import Any

from forcebody_meta.core.text import human_size, inert

_FORMAT = re.compile(r"[+]?,?(\.[0-9]{1,2})?[dfeg%]|,|M|k")


class FigureError(Exception):
    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.fix = fix


class AlreadyReported(Exception):
    """The expression rests on something whose fault has its own finding."""


class View:
    """Rows, a column or the like: something that is no one figure."""


class Size(int):
    """Bytes, printed with a unit."""


class Cell(str):
    """A text from the data. It is compared as it is, and printed so that it stays text."""


class Stated(float):
    """A decimal from the source, printed as it was typed."""

    text: str

    @classmethod
    def of(cls, value: Any) -> Any:
        if not (isinstance(value, str) and re.fullmatch(r"-?[0-9]+\.[0-9]+", value)):
            return value
        number = cls(value)
        number.text = str(value)
        return number


def is_format(text: str) -> bool:
    return bool(_FORMAT.fullmatch(text))


def printed(value: Any, spec: str = "") -> str:
    if isinstance(value, View | list):
        raise FigureError(
            "This gives rows, a column or a list, not one figure.", "Wrap it in `count`, `names` or the like."
        )
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        raise FigureError(f"The result is {value}, which is no figure.")
    if spec:
        return _formatted(value, spec)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Cell):
        return inert(value)
    if isinstance(value, Stated):
        return value.text
    if isinstance(value, Size):
        return human_size(value)
    if isinstance(value, float):
        raise FigureError(f"The result, {value:g}, is a float and has no format.", "Add one, such as `:.1f` or `:.1%`.")
    return f"{value:,}" if isinstance(value, int) else str(value)


def _formatted(value: Any, spec: str) -> str:
    if (
        not isinstance(value, int | float | Decimal)
        or not is_format(spec)
        or (spec[-1] == "d" and isinstance(value, float))
    ):
        raise FigureError(f"`{spec}` is no format for {value!r}.", "Use one such as `.1f`, `,.0f`, `.1%`, `d` or `M`.")
    if spec in ("M", "k"):
        return f"{float(value) / (1e6 if spec == 'M' else 1e3):,.1f}{spec}"
    return format(value, spec)
