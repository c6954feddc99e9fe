"""Walks a JSON text of any size, with only one value in memory at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import msgspec

from forcebody_meta.core import limits

from .counting import count_byte

_SPACE = re.compile(r"\s*")
_COMMA = re.compile(r"\s*,\s*")
_OPENING = re.compile(r'\{\s*"\w*')
_LONGEST_RUN = 4096
_RUN_CHARACTERS = 1 << 17
_LONGEST_TOKEN = 16  # so an error this near the end of what has been read may only mean that more is needed


class TooLong(ValueError):
    """One value is past the limit on a row."""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key `{next(key for key in keys if keys.count(key) > 1)}` occurs twice")
    return record


def _may_have_lost_a_key(values: list[Any], text: str) -> bool:
    """msgspec keeps one of two equal keys in silence. Written again, its values then have fewer quotes."""
    spells_a_quote = "\\" in text and "\\u0022" in text
    return spells_a_quote or count_byte(msgspec.json.encode(values), b'"') != count_byte(text.encode(), b'"')


class Cursor:
    """Its methods raise ValueError where the text is no JSON. `line` is then the place."""

    def __init__(self, blocks: Iterator[bytes], keys_are_unique: bool = True) -> None:
        """Where keys need not be unique, the last value of one counts."""
        decoder = json.JSONDecoder(object_pairs_hook=_unique_keys if keys_are_unique else None)
        self._blocks, self._decode, self._keys_are_unique = blocks, decoder.raw_decode, keys_are_unique
        self._text, self._at = "", 0
        self._line, self._counted_to = 1, 0
        self._dropped = 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted_to, self._at)
        self._counted_to = self._at
        return self._line

    @property
    def position(self) -> int:
        return self._dropped + self._at

    def _read_on(self) -> bool:
        """At least doubles what lies ahead, so that a long value is parsed only a few times."""
        self._line, self._counted_to = self.line, 0
        parts = [self._text[self._at :]]
        if len(parts[0]) > limits.ROW_BYTES:
            raise TooLong
        for block in self._blocks:
            parts.append(block.decode())
            if sum(map(len, parts)) > 2 * len(parts[0]):
                break
        self._text, self._dropped, self._at = "".join(parts), self.position, 0
        return len(parts) > 1

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def _skip_over(self, character: str) -> bool:
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ahead = error.pos - self._at
                may_go_on = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if may_go_on and self._read_on():
                    continue
                self._at += ahead
                raise ValueError(error.msg) from None
            length = end - self._at
            may_go_on = type(value) in (int, float) and end > len(self._text) - _LONGEST_TOKEN
            if not may_go_on or not self._read_on():
                self._at += length
                return value

    def run(self, in_a_list: bool) -> tuple[list[Any], list[int]]:
        """The next value and any more that have been read already, each with its line. Quicker than one by one."""
        self.peek()
        if not in_a_list and len(self._text) - self._at < _RUN_CHARACTERS:
            self._read_on()  # failing on a cut line is slow, as the error counts all lines before it
        values, lines = self._alike_objects() if in_a_list else self._whole_lines()
        if values and not in_a_list:
            return values, lines
        if values:
            line = self.line
            return [*values, self.value()], [*lines, line]
        text, at, line, between = self._text, self._at, self.line, (_COMMA if in_a_list else _SPACE).match
        with suppress(ValueError):  # `value` reads on, or says what is wrong
            while len(values) < _LONGEST_RUN:
                value, end = self._decode(text, at)
                if not (gap := between(text, end)) or (following := gap.end()) > len(text) - _LONGEST_TOKEN:
                    break
                values.append(value)
                lines.append(line)
                at, line = following, line + text.count("\n", at, following)
        self._at, self._counted_to, self._line = at, at, line
        return [*values, self.value()], [*lines, line]

    def _whole_lines(self) -> tuple[list[Any], list[int]]:
        """Lines of one value each, decoded by msgspec. Empty where `json` would read one otherwise, or refuse it."""
        text, at, last = self._text, self._at, len(self._text) - _LONGEST_TOKEN
        rows: list[str] = []
        while len(rows) < _LONGEST_RUN and (end := text.find("\n", at, max(last, 0))) >= 0:
            rows.append(text[at:end])
            at = end + 1
        try:
            values = list(map(msgspec.json.Decoder().decode, rows))
            if not rows or text[at].isspace() or _may_have_lost_a_key(values, text[self._at : at]):
                return [], []
        except (msgspec.MsgspecError, RecursionError):
            return [], []
        first = self.line
        self._at, self._counted_to, self._line = at, at, first + len(rows)
        return values, list(range(first, self._line))

    def _alike_objects(self) -> tuple[list[Any], list[int]]:
        """Items that all start as the first does, decoded in one call. Empty if it occurs inside them too."""
        ahead = self._text[self._at : self._at + _RUN_CHARACTERS]
        opening = _OPENING.match(ahead)
        seam = opening and re.search(r",\s*" + re.escape(opening[0]), ahead)
        if not opening or not seam:
            return [], []
        *items, _ = ahead[opening.end() :].split(seam[0])  # each without its opening
        length = opening.end() + sum(map(len, items)) + len(seam[0]) * (len(items) - 1)
        try:
            values, end = self._decode_quickly(f"[{ahead[:length]}]")
        except ValueError:
            return [], []
        if len(values) != len(items) or end != length + 2:
            return [], []
        breaks = seam[0].count("\n")
        steps = [item.count("\n") + breaks for item in items[:-1]] if "\n" in ahead else [0] * (len(items) - 1)
        lines = list(accumulate(steps, initial=self.line))
        self._at += length + len(seam[0]) - len(opening[0])
        return values, lines

    def _decode_quickly(self, text: str) -> tuple[Any, int]:
        """By msgspec, except where `json` would read it otherwise, or has to say what is wrong."""
        with suppress(msgspec.MsgspecError, RecursionError):
            values = msgspec.json.decode(text)
            if not self._keys_are_unique or not _may_have_lost_a_key(values, text):
                return values, len(text)
        return self._decode(text)

    def items(self) -> Iterator[None]:
        """Stops before each item of the list that comes next. The caller takes or skips it."""
        return self._members("[]")

    def entries(self) -> Iterator[str]:
        """Stops before each value of the object that comes next, with its key."""
        for _ in self._members("{}"):
            key = self.value()
            if not isinstance(key, str) or not self._skip_over(":"):
                raise ValueError("a key in quotes and a colon are expected")
            yield key

    def _members(self, brackets: str) -> Iterator[None]:
        self._skip_over(brackets[0])
        while not self._skip_over(brackets[1]):
            yield
            if not self._skip_over(",") and self.peek() != brackets[1]:
                raise ValueError("a comma or the closing bracket is missing")

    def skip(self) -> None:
        if self.peek() == "[":
            for _ in self.items():
                self.value()
        elif self.peek() == "{":
            for _ in self.entries():
                self.skip()
        else:
            self.value()
