"""Gives each column of text its type, from all of its cells. In doubt a column stays text, and says why."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from ..findings import Finding, capped
from ..model import Json
from ..text import shown
from . import dates, numbers
from .grid import Grid
from .stock_csv import PANDAS_MISSING, text_trouble
from .table import Cells, Place

_MISSING = PANDAS_MISSING | {"na", "Na", "NAN", "none", "NONE", "Null"}
_TRUTH = {"true": True, "false": False}
_DECLARED_TRUTH = _TRUTH | dict.fromkeys(["yes", "y", "t", "1", "1.0"], True)
_DECLARED_TRUTH |= dict.fromkeys(["no", "n", "f", "0", "0.0"], False)
_PLAIN_TRUTH = {"true", "false", "True", "False", "TRUE", "FALSE"}
_DECORATED = re.compile(r"[$€£¥]\s?-?[\d.,]+|-?[\d.,]+\s?[%$€£]|\([\d.,]+\)|[\d.,]+-")
_MOST_STRAYS = 3
_LONGEST_PLAIN_FLOAT = 24  # as long as Python ever prints one


class ColumnTyper:
    """Types the columns of one grid, and gathers findings and the reasons why mlcroissant would misread them."""

    def __init__(self, grid: Grid, options: Json, place: Callable[[int], Place]) -> None:
        self.grid, self.options, self.place = grid, options, place
        self.findings: list[Finding] = []
        self.trouble: list[str] = []

    def typed(self, name: str, raw: Cells) -> Cells:
        declared = self.options.get("columns", {}).get(name, {})
        absent = {"", *self.options.get("missing", ()), *declared.get("missing", ())}
        kind = declared.get("type")
        if kind != "text":
            typed = self._converted(name, raw, kind, absent | _MISSING, declared)
            if typed is not None:
                return typed
        texts = list(map(str.strip, raw.values)) if self.options.get("trim") else raw.values
        cells = Cells(raw.codes, texts if absent.isdisjoint(texts) else [None if t in absent else t for t in texts])
        if reason := text_trouble(raw, cells, len(self.grid.names)):
            self.trouble.append(f"`{name}` {reason}")
        return cells

    def _converted(self, name: str, raw: Cells, kind: str | None, absent: set[str], declared: Json) -> Cells | None:
        stripped = list(map(str.strip, raw.values))
        texts = stripped if absent.isdisjoint(stripped) else [text for text in stripped if text not in absent]
        if not texts and kind is None:
            return None
        column = Cells(raw.codes, stripped)
        date_format = declared.get("date_format") or self.options.get("date_format")
        if kind is None and "date_format" in declared:
            kind = dates.format_parser(declared["date_format"])[0]
        if kind is not None:
            parse = self._declared_parser(texts, kind, date_format)
        elif found := self._inferred_parser(name, column, texts, date_format):
            kind, parse = found
        else:
            self._explain_text(name, raw, column, texts)
            return None
        try:
            values = list(map(parse, texts))
        except (ValueError, KeyError, ArithmeticError):
            if declared.get("type") or "date_format" in declared:
                self._name_misfits(name, column, absent, kind, parse)
            else:
                self._explain_text(name, raw, column, texts)
            return None
        if texts is not stripped:
            present = iter(values)
            values = [None if text in absent else next(present) for text in stripped]
        markers = absent.intersection(stripped)
        if (
            stripped != raw.values
            or not markers <= PANDAS_MISSING
            or not _is_plain(kind, parse, texts, values, markers)
        ):
            self.trouble.append(f"`{name}` holds {kind} values that it would alter or refuse")
        return Cells(raw.codes, values, kind)

    def _inferred_parser(
        self, name: str, column: Cells, texts: list[str], date_format: str | None
    ) -> tuple[str, Callable[[str], Any]] | None:
        if name not in self.grid.strings:
            if all(text.lower() in _TRUTH for text in texts):
                return "boolean", lambda text: _TRUTH[text.lower()]
            if all(map(numbers.INTEGER.fullmatch, texts)):
                self._doubt_serial_dates(name, column, texts)
                return "integer", _integer_parser(texts)
            is_usual = self.grid.separator == "," and "decimal" not in self.options
            if (
                is_usual
                and all(map(numbers.FLOAT.fullmatch, texts))
                and any(text[-1] in "0123456789." for text in texts)
            ):
                return "float", _exact_float
            if mark := self._mark_of(name, column, texts):
                return _number_parser(texts, mark)
        if iso := dates.iso_parser(texts):
            return iso
        if date_format and all(map(dates.DATELIKE.fullmatch, texts)):
            return dates.format_parser(date_format)
        if all(map(dates.DATELIKE.fullmatch, texts)):
            formats = dates.fitting_formats(texts)
            if len(formats) == 1:
                return dates.format_parser(formats[0])
            doubt = "could be day first or month first" if formats else "has no full year, or fits no one format"
            fix = 'Set `date_format`, such as "%d/%m/%Y", or `type: text`.'
            self._doubt(name, column, texts[0], f"looks like a date but {doubt}. The column stays text.", fix)
        return None

    def _mark_of(self, name: str, column: Cells, texts: list[str]) -> str | None:
        """The decimal mark under which the column is read, if it is numeric and the mark is beyond doubt."""
        marks = numbers.possible_marks(texts)
        if "decimal" in self.options and self.options["decimal"] in marks:
            return self.options["decimal"]
        if not marks or not any(c.isdigit() for text in texts for c in text):
            return None
        if not numbers.depends_on_mark(texts):
            return "."
        example = next(text for text in texts if "." in text or "," in text)
        fix = 'Set `decimal` to "." or ",", or the column\'s `type` to text.'
        if len(marks) == 1:
            if marks == [","] and self.grid.separator == ",":
                self._doubt(name, column, example, "is read as a number with a decimal comma.", fix)
            return marks[0]
        if self._table_mark:
            return self._table_mark
        if "," in example:
            self._doubt(name, column, example, "may hold decimals or thousands. The column stays text.", fix)
            return None
        if self.grid.separator == ";":
            self._doubt(name, column, example, "is read with a decimal point, but might mark thousands.", fix)
        return "."

    @cached_property
    def _table_mark(self) -> str | None:
        """The decimal mark, if some columns can have only that one and none the other."""
        settled = set()
        for column in self.grid.columns:
            texts = [text for text in map(str.strip, column.values) if text not in _MISSING]
            if len(marks := numbers.possible_marks(texts)) == 1:
                settled.add(marks[0])
        return settled.pop() if len(settled) == 1 else None

    def _declared_parser(self, texts: list[str], kind: str, date_format: str | None) -> Callable[[str], Any]:
        if kind == "boolean":
            return lambda text: _DECLARED_TRUTH[text.lower()]
        if kind in ("date", "datetime"):
            return _date_parser(texts, kind, date_format)
        if kind == "integer" and all(map(numbers.INTEGER.fullmatch, texts)):
            return _integer_parser(texts)
        if kind == "float" and self.options.get("decimal") != "," and all(map(numbers.FLOAT.fullmatch, texts)):
            if self.grid.separator == "," or self._table_mark != ",":
                return float
        marks = numbers.possible_marks([text for text in texts if numbers.possible_marks([text])])
        mark = self.options.get("decimal") or (marks[0] if len(marks) == 1 else self._table_mark)

        def parse(text: str) -> float:
            if mark is None and "," in text:
                raise ValueError("the decimal mark is in doubt")
            plain = numbers.respell(text, mark or ".") or (text if re.fullmatch(r"[-+]?[0-9]+", text) else "")
            return _integer(plain) if kind == "integer" else float(plain)

        return parse

    def _name_misfits(self, name: str, column: Cells, absent: set[str], kind: str, parse: Callable[[str], Any]) -> None:
        def misfits(text: str) -> bool:
            try:
                return text not in absent and parse(text) is None
            except (ValueError, KeyError, ArithmeticError):
                return True

        setting = "`date_format`" if kind.startswith("date") else "`decimal`"
        fix = f"Correct the cell or the column's `type`, list the text under `missing`, or set {setting}."
        self.findings += capped(
            Finding("wrong-type", f"`{name}` is {kind}, but holds {shown(column[row])}.", *self.place(row), name, fix)
            for row in column.first_rows(misfits)
        )

    def _explain_text(self, name: str, raw: Cells, column: Cells, texts: list[str]) -> None:
        """Warns where a column is text by accident, and where spaces make two values of one."""
        if raw.values != column.values and not self.options.get("trim"):
            padded = next(text for text in raw.values if text != text.strip())
            message = f"`{name}` holds {shown(padded)}. Spaces around text are kept."
            twice = padded.strip() in raw.values and padded.strip()
            row = raw.first_rows(lambda text: text == padded)[0]
            severity = "warning" if twice else "note"
            self.findings.append(Finding("padded-text", message, *self.place(row), name, severity=severity))
        if name in self.grid.strings:
            if all(map(numbers.FLOAT.fullmatch, texts)):
                fix = "Set the column's `type` to integer, float or text."
                self._doubt(name, column, texts[0], "is a number in quotes. The column stays text.", fix)
            return
        if all(_DECORATED.fullmatch(text) or numbers.possible_marks([text]) for text in texts):
            strays = list(islice(filter(_DECORATED.fullmatch, texts), 1))
        else:
            strays = self._few_strays(column, texts)
        for stray in strays:
            fix = "Correct it, list it under `missing`, leave its row out with `skip_rows`, or set `type: text`."
            self._doubt(name, column, stray, "stands among numbers or dates, so the column is text.", fix)

    def _few_strays(self, column: Cells, texts: list[str]) -> list[str]:
        def fits(text: str) -> bool:
            return bool(numbers.possible_marks([text]) or dates.iso_parser([text]))

        strays = list(islice((text for text in texts if not fits(text)), _MOST_STRAYS + 1))
        if not 0 < len(strays) <= _MOST_STRAYS or any(re.fullmatch(r"0[0-9]+", stray) for stray in strays):
            return []
        rows = int(column.mask(set(strays).__contains__).sum())
        others = int(column.mask(set(texts).__contains__).sum()) - rows
        return strays if others >= 2 and rows <= max(1, others // 10) else []

    def _doubt_serial_dates(self, name: str, column: Cells, texts: list[str]) -> None:
        if re.search(r"(?<![a-z])(date|day)(?![a-z])", name, re.I) and all(
            len(text) == 5 and "30000" < text < "55000" for text in texts
        ):
            fix = "Set the column's `date_format` to excel, or its `type` to integer."
            self._doubt(name, column, texts[0], "may be a spreadsheet's date. It is read as an integer.", fix)

    def _doubt(self, name: str, column: Cells, example: str, doubt: str, fix: str) -> None:
        place = self.place(column.first_rows(lambda text: text == example)[0])
        self.findings.append(Finding("table-guess", f"In `{name}`, {shown(example)} {doubt}", *place, name, fix))


def _integer_parser(texts: list[str]) -> Callable[[str], int]:
    return int if max(map(len, texts), default=0) < 19 else _integer


def _integer(text: str) -> int:
    number = Decimal(text)
    if not -(2**63) <= number < 2**63 or number != number.to_integral_value():
        raise ValueError("not a 64-bit integer")
    return int(number)


def _exact_float(text: str) -> float:
    """Refuses what a float would round or overflow, such as a long id among decimals."""
    number = float(text)
    if abs(number) >= 2**53 and (text.lstrip("-").isdigit() or (math.isinf(number) and text[-1].isdigit())):
        raise ValueError("too large for a float")
    return number


def _number_parser(texts: list[str], mark: str) -> tuple[str, Callable[[str], Any]]:
    if mark == "." and all(map(numbers.FLOAT.fullmatch, texts)):
        return "float", _exact_float
    plain = {text: numbers.respell(text, mark) or "" for text in texts}
    if all(map(numbers.INTEGER.fullmatch, plain.values())):
        return "integer", lambda text: _integer(plain[text])
    return "float", lambda text: _exact_float(plain[text])


def _date_parser(texts: list[str], kind: str, date_format: str | None) -> Callable[[str], date]:
    if iso := dates.iso_parser(texts):
        found, parse = iso
        return datetime.fromisoformat if (found, kind) == ("date", "datetime") else parse
    formats = [date_format] if date_format else dates.fitting_formats(texts)
    if len(formats) == 1:
        return dates.format_parser(formats[0])[1]

    def parse_iso(text: str) -> date:
        if not dates.iso_parser([text]):
            raise ValueError("not ISO 8601")
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            raise ValueError("only some of the values have a time zone")
        return moment

    return parse_iso


def _is_plain(kind: str, parse: Callable[[str], Any], texts: list[str], values: list[Any], markers: set[str]) -> bool:
    """Whether pandas reads these cells as the values that we gave them."""
    if kind == "boolean":
        return set(texts) <= _PLAIN_TRUTH or set(texts) <= {"0", "1"}
    if kind in ("date", "datetime"):
        return parse in dates.ISO_PARSERS or dates.iso_parser(texts) is not None
    if kind == "integer":
        is_exact = not markers or max((abs(value) for value in values if value), default=0) <= 2**53
        return parse in (int, _integer) and is_exact
    is_as_python = (
        parse in (float, _exact_float)
        or all(map(numbers.FLOAT.fullmatch, texts))
        and list(map(float, texts)) == [v for v in values if v is not None]
    )
    return is_as_python and max(map(len, texts), default=0) <= _LONGEST_PLAIN_FLOAT
