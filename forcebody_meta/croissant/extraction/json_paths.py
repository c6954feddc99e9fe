"""JSONPath. A path is cut into segments, so that the fields of one record stay together where a key is absent.

Keys, indices and `[*]` are looked up directly. Filters, slices, unions and `..` are jsonpath-ng's.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.text import shown


class Many(NamedTuple):
    """A segment that selects any number of values."""

    text: str


EACH = Many("[*]")
Segment = str | int | Many
Path = tuple[Segment, ...]

_QUOTED = r"""'[^']*'|"[^"]*\""""
_SEGMENT = re.compile(
    rf"""(?P<each>\.?\[\s*\*\s*\]|\.\*)
    |\.?\[\s*(?P<index>-?[0-9]{{1,18}})\s*\]
    |\.?\[\s*(?P<quoted>{_QUOTED})\s*\]|\.(?P<dotted>{_QUOTED})
    |\.(?P<key>[^.\[\]]+)
    |(?P<other>\.\.[^.\[\]]+|\.{{0,2}}\[(?:{_QUOTED}|[^\]\['"]|\[[^\]\[]*\])*+\])""",
    re.X,
)


def parse_path(text: str) -> Path:
    """`a.b` is taken for `$.a.b`, as the Hub writes it."""
    rest = text.strip()
    rest = rest[1:] if rest.startswith("$") else rest if rest.startswith((".", "[")) else f".{rest}"
    if len(rest) > limits.EXPRESSION_CHARACTERS:
        raise _malformed(text, "it is too long")
    segments: list[Segment] = []
    while rest:
        if not (match := _SEGMENT.match(rest)) or len(segments) == limits.NESTING:
            raise _malformed(text, f"it cannot be read from {shown(rest, 20)} on")
        segments.append(_segment(match, text))
        rest = rest[match.end() :]
    if sum(isinstance(segment, Many) and segment.text.startswith("..") for segment in segments) > 2:
        raise _malformed(text, "it searches with `..` more than twice")
    return tuple(segments)


def _segment(match: re.Match[str], path: str) -> Segment:
    if match["each"]:
        return EACH
    if match["index"]:
        return int(match["index"])
    if not match["other"]:
        return match["key"] or (match["quoted"] or match["dotted"])[1:-1]
    if re.search(r"=~|`|\*(?!\])|\.\.(?<!^\.\.)", re.sub(_QUOTED, "", match["other"]).removeprefix("..*")):
        raise _malformed(path, "it uses an extension of JSONPath")  # whose cost has no bound
    try:
        _compiled(match["other"])
    except Exception as error:  # its lexer, its parser and its nodes each raise their own
        raise _malformed(path, str(error).strip()) from None
    return Many(match["other"])


def _malformed(path: str, reason: str) -> Unreadable:
    return Unreadable(Finding("bad-source", f"{shown(path)} is no JSONPath that we follow: {reason}."))


@cache
def _compiled(segment: str) -> Any:
    from jsonpath_ng.ext import parse

    return parse("$" + segment)


def selected(many: Many, value: Any) -> list[Any]:
    if many == EACH:
        return value if type(value) is list else list(value.values()) if type(value) is dict else []
    try:
        return [match.value for match in _compiled(many.text).find(value)]
    except (TypeError, ValueError, LookupError, ArithmeticError):  # such as a filter that compares unlike things
        return []


def value_at(path: Sequence[Segment], value: Any) -> Any:
    """None where there is nothing, and a list for each segment that selects many. A key reaches into a list's items."""
    for at, segment in enumerate(path):
        if value is None:
            break
        if isinstance(segment, Many):
            rest = path[at + 1 :]
            return [value_at(rest, item) for item in selected(segment, value)]
        if type(value) is dict:
            value = value.get(str(segment))
        elif type(value) is not list:
            value = None
        elif type(segment) is int:
            value = value[segment] if -len(value) <= segment < len(value) else None
        else:
            return [value_at(path[at:], item) for item in value]
    return value


def values_at(path: Path, records: list[Any]) -> list[Any]:
    if len(path) == 1 and type(key := path[0]) is str:
        with suppress(TypeError):  # of a record that is no dict
            return list(map(dict.get, records, repeat(key)))  # the hot path
    return [value_at(path, record) for record in records]


def loops_of(path: Path) -> list[Path]:
    """The beginnings of the path that end in a segment which selects many."""
    return [path[: at + 1] for at, segment in enumerate(path) if isinstance(segment, Many)]


def record_loop(paths: Sequence[tuple[Path, int]]) -> Path:
    """What selects the records, given each field's path and the depth of its lists.

    It is the longest loop that a field of single values lies in. Where such loops part, it is what they share.
    """
    innermost = [loops[-1] for path, depth in paths if (loops := loops_of(path)) and not depth]
    # `$.tags[*]` beside `$.id` is a list whose field lacks `isArray`.
    plain = [loops[-1] for path, depth in paths if (loops := loops_of(path[:-1])) and not depth]
    has_single_values = any(not loops_of(path) for path, _ in paths)
    of_lists = [loops[0] for path, _ in paths if (loops := loops_of(path[:-1])) and not has_single_values]
    candidates = plain or ([] if has_single_values else innermost or of_lists)
    longest = max(candidates, key=len, default=())
    if all(longest[: len(loop)] == loop for loop in candidates):
        return longest
    shared = [loop for loop in loops_of(longest) if all(other[: len(loop)] == loop for other in candidates)]
    return shared[-1] if shared else ()
