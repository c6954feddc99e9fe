"""Croissant's transforms, on Python values."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

from forcebody_meta.core.field_sources import REGEX, SEPARATOR, Step
from forcebody_meta.data.tables.casting import as_text

from .json_paths import parse_path, value_at
from .regexes import LimitedRegex

_LONGEST_LITERAL = 1_000_000  # Python's parser takes a hundred times that in memory

Transform = Callable[[Any], Any]  # of a value that is not None


def transform_of(step: Step, on_miss: Callable[[str], None]) -> Transform:
    """`on_miss` is told of each text that a regular expression does not match. Its result is a missing value."""
    if step.kind == REGEX:
        return for_each_item(_captured(LimitedRegex(step.argument), on_miss))
    if step.kind == SEPARATOR:
        return for_each_item(lambda value: text.split(step.argument) if (text := as_text(value)) else [])
    path = parse_path(step.argument)
    return lambda value: value_at(path, _as_json(value))


def for_each_item(apply: Transform) -> Transform:
    def applied(value: Any) -> Any:
        return [applied(item) for item in value] if type(value) is list else None if value is None else apply(value)

    return applied


def _captured(pattern: LimitedRegex, on_miss: Callable[[str], None]) -> Transform:
    def capture(value: Any) -> str | None:
        text = as_text(value)
        if (match := pattern.search(text)) is None:
            on_miss(text)
            return None
        return next((group for group in match.groups() if group is not None), text)

    return capture


def _as_json(value: Any) -> Any:
    """A cell or a line may be JSON text."""
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError):
        return None


def spelt_list(value: Any) -> Any:
    """A cell of an array field may spell its list, as JSON or as Python prints one."""
    if type(value) is not str or not value.startswith("["):
        return value
    if (items := _as_json(value)) is not None:
        return items
    try:
        return json.loads(json.dumps(ast.literal_eval(value))) if len(value) <= _LONGEST_LITERAL else value
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return value


def spelt_vectors(size: int, depth: int) -> Transform:
    """For numbers whose last axis has a fixed size, as a bounding box has. A text may spell that axis: `1 2 3 4`."""

    def split(value: Any, depth: int) -> Any:
        if type(value) is list:
            return [split(item, depth - 1) for item in value] if depth > 1 else value
        items = re.split(r"[\s,]+", value.strip("[]() ")) if type(value) is str else []
        if len(items) != size:
            return value
        return items if depth == 1 else [split(value, depth - 1)]

    return lambda value: split(value, depth)
