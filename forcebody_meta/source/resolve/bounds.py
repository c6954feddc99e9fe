"""A field's `range`, `values` and `nan`, in the field's own type."""

import math
from dataclasses import replace

from forcebody_meta.core.model import Field
from forcebody_meta.core.text import shown
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import Described

_OPEN = ("", "~", "null", "none", "inf", "-inf", ".inf", "-.inf", "+.inf")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_NUMBERS = ("int", "uint", "float", "decimal")


def with_bounds(field: Field, spec: Described, log: Log) -> Field:
    """The field has its dtype by now."""
    is_numeric, is_boolean = field.dtype.startswith(_NUMBERS), field.dtype.startswith("bool")
    values = [
        _number(text) if is_numeric else _TRUTHS.get(text.lower()) if is_boolean else str(text) for text in spec.values
    ]
    for text in (text for text, value in zip(spec.values, values, strict=True) if value is None):
        message = f"`{field.name}` is {field.dtype}, so {shown(text)} cannot be among its `values`."
        log.report("invalid-value", message, text, "If it stands for a missing value, list it under `missing`.")
    allowed = tuple(dict.fromkeys(value for value in values if value is not None))
    return replace(field, range=_range(field, spec.range, is_numeric, log), values=allowed, nan=spec.nan)


def _number(text: str) -> int | float | None:
    for kind in int, float:
        try:
            return number if math.isfinite(number := kind(text)) else None
        except (ValueError, OverflowError):
            continue
    return None


def _range(
    field: Field, texts: tuple[str, ...], is_numeric: bool, log: Log
) -> tuple[float | None, float | None] | None:
    if not texts:
        return None
    ends = tuple(map(_number, texts))
    is_read = all(end is not None or text.lower() in _OPEN for end, text in zip(ends, texts, strict=True))
    if len(ends) != 2 or not is_read or ends == (None, None):
        fix = "Write `[0, 1]`, or `[0, null]` for no upper bound."
        log.report("invalid-value", f"The `range` of `{field.name}` is not two numbers.", texts[0], fix)
    elif ends[0] is not None and ends[1] is not None and ends[0] > ends[1]:
        log.report("invalid-value", f"The `range` of `{field.name}` starts above its end.", texts[0], "Swap the two.")
    elif not is_numeric and field.verified:
        message = f"`{field.name}` is {field.dtype}, and a `range` needs numbers."
        log.report("invalid-value", message, texts[0], "Use `values`, or see whether a stray cell made it text.")
    else:
        return ends[0], ends[1]
    return None
