"""Gives each column its type, from all of its cells. In doubt a column stays text, and says why."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding, Unreadable, capped
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.core.text import listing, shown
from forcebody_meta.formats.tabular.cells import as_text, first_present
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.json_shapes import Shape, untyped_parts
from forcebody_meta.formats.tabular.questions import question

from . import dates, numbers
from .casting import MISSING_MARKERS, declared_date, declared_number, iso_states
from .columns import column_of
from .conversion import Conversion
from .mlcroissant_csv import is_read_alike, text_trouble
from .mlcroissant_forms import is_rounded_by_pandas
from .stated_types import FAMILIES, AsStated, converted, family_of, stated_values, text_beside, widened
from .table import Place
from .texts import Texts, among, fits, fits_not

_DECORATED = r"[$€£¥]\s?-?[\d.,]+|-?[\d.,]+\s?[%$€£]|\([\d.,]+\)|[\d.,]+-"
_NAMES_CODES = re.compile(r"(?<![a-z])(code|id|icd\d*|version|well|section|chapter)s?(?![a-z])", re.I)
_MOST_STRAYS = 3
_USUAL_FIRST_YEARS = (1900, 1930, 2000)
_CHOICES = r"[1-9][0-9]?(,[1-9][0-9]?)?"
_CELLS_SEARCHED_FOR_CODES = 20_000


@dataclass
class Typed:
    """What is settled about one column."""

    conversion: Conversion | AsStated
    kept: list[Any] = field(default_factory=list)  # for each batch, what `keep` made of its values
    is_complete: bool = True
    is_rounded: bool = False
    has_empty_text: bool = False
    trouble: str | None = None  # why mlcroissant would misread it
    findings: list[Finding] = field(default_factory=list)


@dataclass
class TextColumns:
    """The columns of one table as text, and what the typing of each needs to know of the others."""

    grid: Grid
    reading: Reading
    raw: Callable[[str], Iterator[Any]]
    place: Callable[[int], Place]
    keep: Callable[[Any], Any]  # is given each batch of values, so that they need not be converted twice
    stated: Mapping[str, Collection[pa.DataType]] = field(default_factory=dict)  # the types of a column's typed cells

    def typed(self, name: str, declared: ColumnReading) -> Typed:
        return _Typer(self, name, declared).typed()

    def texts(self, name: str, markers: Collection[str], family: str | None) -> Texts:
        """Of the cells that are not typed cells of that family."""
        return Texts(lambda: (text_beside(family, cells) for cells in self.raw(name)), markers)

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, if some columns can have only that one and none the other."""
        columns = (self.texts(name, MISSING_MARKERS, "number") for name in self.grid.names)
        settled = {marks[0] for texts in columns if len(marks := _possible_marks(texts)) == 1}
        return settled.pop() if len(settled) == 1 else None


def _possible_marks(texts: Texts) -> list[str]:
    return [mark for mark, pattern in numbers.NUMBER.items() if texts.all(pattern)]


class _Typer:
    def __init__(self, table: TextColumns, name: str, declared: ColumnReading) -> None:
        self.table, self.name, self.declared, self.reading = table, name, declared, table.reading
        self.separator, self.shape = table.grid.separator, table.grid.shapes.get(name)
        self.markers = {*self.reading.missing, *declared.missing}
        self.stated = list(table.stated.get(name, ()))
        self.texts = table.texts(name, self.markers | MISSING_MARKERS, None)
        self.date_format = declared.date_format or self.reading.date_format
        self.findings: list[Finding] = []

    @property
    def is_quoted(self) -> bool:
        """Whether it is JSON, and has no bare number or truth value."""
        return self.shape is not None and self.shape.kinds <= {"text", "list", "struct"}

    def typed(self) -> Typed:
        kind = self.declared.type
        if kind is None and self.declared.date_format:
            kind = "date" if dates.stated_by(self.declared.date_format) == "day" else "datetime"
        families = set(map(family_of, self.stated))
        if self.table.grid.states_types and (as_stated := self._as_stated(kind)):
            return as_stated
        if self.shape and self.shape.is_nested:
            result = self._nested(self.shape) if kind != "text" else None
        elif kind == "text":
            result = None
        elif kind is not None:
            self.texts = self.table.texts(self.name, self.texts.markers, FAMILIES.get(kind))
            result = self._declared(kind)
        elif families:
            result = self._inferred_beside(families.pop()) if len(families) == 1 else None
        else:
            result = self._inferred() if self.texts.first is not None else None
        return replace(result or self._text(), findings=self.findings)

    def _as_stated(self, kind: str | None) -> Typed | None:
        """None where the source asks for another type, or names missing values."""
        schemas = [pa.schema({"": arrow_type}) for arrow_type in self.stated or [pa.string()]]
        try:
            conversion = AsStated(pa.unify_schemas(schemas, promote_options="permissive").field(0).type)
            column = column_of("", conversion.type)
            is_parsed = column.is_flat and (column.type == "text" or column.type in FAMILIES)
            if is_parsed and (self.markers or kind not in (None, column.type)):
                return None
            return self._kept(conversion, (converted(conversion, cells) for cells in self.table.raw(self.name)))
        except pa.ArrowException:
            message = f"No one type fits the values of `{self.name}`, which are {listing(map(str, self.stated))}."
            raise Unreadable(Finding("unreadable-table", message, self.table.grid.path, field=self.name)) from None

    def _inferred_beside(self, family: str | None) -> Typed | None:
        """For typed cells of one family. Any text cells among them have to spell values of it."""
        all_texts, self.texts = self.texts, self.table.texts(self.name, self.texts.markers, family)
        has_text = self.texts.first is not None
        conversion = (self._inferred_number() or self._inferred_date()) if has_text else None
        typed = None
        if not has_text or (conversion and FAMILIES[conversion.kind] == family and conversion.states != "zoned"):
            typed = self._converted(widened(conversion, self.stated))
        self.texts = all_texts
        if not typed:
            self._explain_text()
        return typed

    def _text(self) -> Typed:
        if self.stated:
            self.texts = self.table.texts(self.name, self.texts.markers, None)
        keeps_empty = self.shape is not None and (self.reading.guesses or bool(self.reading.empty_text))
        conversion = Conversion("text", tuple(sorted(self.markers | {""} - {"" if keeps_empty else None})))
        json_kinds = tuple(sorted(self.shape.kinds)) if self.shape and self.shape.is_nested else ()
        conversion = replace(conversion, trims=bool(self.reading.trim), json_kinds=json_kinds)
        typed = self._kept(conversion, map(conversion.values, self.texts.raw()))
        if keeps_empty and "" not in self.markers:
            typed.has_empty_text = bool(self.texts.find(lambda raw: pc.equal(raw, ""), raw=True))
        if self.shape is None and (reason := text_trouble(self.texts, conversion, len(self.table.grid.names))):
            typed.trouble = f"`{self.name}` {reason}"
        return typed

    def _kept(self, conversion: Conversion | AsStated, batches: Iterator[Any]) -> Typed:
        typed, has_large = Typed(conversion), False
        for values in batches:
            typed.kept.append(self.table.keep(values))
            typed.is_complete &= not values.null_count
            has_large = has_large or is_rounded_by_pandas(values)
        typed.is_rounded = has_large and (pa.types.is_nested(conversion.type) or not typed.is_complete)
        return typed

    def _nested(self, shape: Shape) -> Typed | None:
        plan = shape.plan(self.name, self.reading.json_parts)
        untyped = untyped_parts(plan, self.name)
        reasons = {
            "their keys are data, or they lie too deep": [n for n in untyped if n in self.reading.json_parts],
            "no one type fits them": [n for n in untyped if n not in self.reading.json_parts],
        }
        for reason, names in reasons.items():
            if names:
                message = f"The values of {listing(f'`{name}`' for name in names)} stay whole, as JSON text: {reason}."
                if plan == "json" and "text" in shape.kinds:
                    message = f"`{self.name}` is text: its lists and objects are JSON, and its strings have no quotes."
                self.findings.append(Finding("table-tidied", message, self.table.grid.path, field=self.name))
        conversion = Conversion("nested", plan=plan)
        return None if plan == "json" else self._kept(conversion, map(conversion.values, self.texts.raw()))

    def _converted(self, conversion: Conversion) -> Typed | None:
        """None if a cell does not fit."""
        conversion = replace(conversion, markers=tuple(sorted(self.texts.markers)))
        has_short_years = "%y" in (conversion.date_format or "")
        if has_short_years:
            conversion = replace(conversion, first_year=self.declared.first_year or self.reading.first_year)
        misfits = 0

        def batches() -> Iterator[Any]:
            nonlocal misfits
            stated = self.table.raw(self.name) if self.stated else None
            for texts in self.texts:
                parts = [(texts, conversion.of_cleaned(texts))]
                parts += stated_values(conversion, next(stated)) if stated else []
                if misfits := sum(values.null_count - cells.null_count for cells, values in parts):
                    return
                yield first_present([values for _, values in parts])

        typed = self._kept(conversion, batches())
        if misfits:
            return None
        if has_short_years and conversion.first_year is None and self.texts.first is not None:
            answers = {f"first_year: {year}": f"for {year} to {year + 99}" for year in _USUAL_FIRST_YEARS}
            self._ask(self.texts.first, "does not say its century.", answers)
        if self.shape is None and not self.stated and not is_read_alike(self.texts, conversion, typed.is_rounded):
            typed.trouble = f"`{self.name}` holds {conversion.kind} values that it would alter or refuse"
        return typed

    def _inferred(self) -> Typed | None:
        conversion = (None if self.is_quoted else self._inferred_number()) or self._inferred_date()
        if conversion and conversion.kind == "float" and not conversion.mark and self._are_codes():
            return None
        typed = self._converted(conversion) if conversion else None
        if not typed:
            self._explain_text()
        return typed

    def _inferred_number(self) -> Conversion | None:
        texts = self.texts
        if texts.all("(?i:true|false)"):
            return Conversion("boolean")
        if texts.all(numbers.INTEGER):
            self._doubt_serial_dates()
            return Conversion("integer")
        is_usual = self.separator == "," and self.reading.decimal is None
        mark = "." if is_usual and texts.all(numbers.FLOAT) and texts.any(".*[0-9.]") else self._mark()
        if mark is None:
            return None
        if mark == "." and texts.all(numbers.FLOAT):
            return Conversion("float", refuses_rounding=True)
        if texts.all(numbers.WHOLE[mark]):
            return Conversion("integer", mark=mark)
        return Conversion("float", mark=mark, refuses_rounding=True)

    def _inferred_date(self) -> Conversion | None:
        if states := iso_states(self.texts):
            return _date(states)
        if not self.texts.all(dates.DATELIKE.pattern):
            return None
        formats = [self.date_format] if self.date_format else dates.fitting_formats(self.texts.values())
        if len(formats) == 1:
            return _date(dates.stated_by(formats[0]), formats[0])
        doubt = "could be day first or month first" if formats else "has no full year, or fits no one format"
        fix = 'Set `date_format`, such as "%d/%m/%Y", or `type: text`.'
        self._doubt(str(self.texts.first), f"looks like a date but {doubt}. The column stays text.", fix)
        return None

    def _mark(self) -> str | None:
        """The decimal mark under which the column is read, if it is numeric and the mark is beyond doubt."""
        marks = _possible_marks(self.texts)
        if self.reading.decimal in marks:
            return self.reading.decimal
        if not marks or not self.texts.any(".*[0-9].*"):
            return None
        example = next(iter(self.texts.find(fits(".*[.,].*"))), None)
        if example is None:
            return "."
        fix = 'Set `decimal` to "." or ",", or the column\'s `type` to text.'
        if len(marks) == 1:
            mark = marks[0]
        elif self.table.mark == "." or (self.table.mark and self.separator not in ("", ",")):
            # In a sheet or among commas, one column's decimal comma may be a slip of the hand, or a list.
            mark = self.table.mark
        elif "," in example or self.separator == ";" or self.table.mark == ",":
            self._doubt(example, "may hold decimals or thousands. The column stays text.", fix)
            return None
        else:
            mark = "."
        if mark == "," and "," in example and self._may_be_choices():
            self._doubt(example, "may be a decimal or a list of choices. The column stays text.", fix)
            return None
        return mark

    def _may_be_choices(self) -> bool:
        """A survey writes `1,3` for two answers. Among semicolons, a comma is what marks decimals."""
        if self.separator == ";" or any(map(pa.types.is_floating, self.stated)):
            return False
        if self.separator == ",":
            return self.texts.all("[0-9]+(,[1-9][0-9]*)?") and (self.texts.any("[0-9]+") or self._are_ascending())
        return self.texts.all(_CHOICES) and (bool(self.stated) or self.texts.any("[0-9]+")) and self._are_ascending()

    def _are_ascending(self) -> bool:
        pairs = (text.split(",") for text in self.texts.values() if "," in text)
        return all(int(first) < int(second) for first, second in pairs)

    def _are_codes(self) -> bool:
        """Warns where two spellings, such as 345.1 and 345.10, would become one number."""
        if self.shape is not None:
            return False
        cells = next(iter(self.texts))[:_CELLS_SEARCHED_FOR_CODES].drop_null().unique()
        cells = cells.filter(pc.match_substring_regex(cells, "[.eE]"))
        values = cells.cast(pa.float64())
        if len(values.unique()) == len(cells):
            return False
        seen: dict[float, str] = {}
        pairs = zip(values.to_pylist(), cells.to_pylist(), strict=True)
        first, second = next((seen[value], text) for value, text in pairs if seen.setdefault(value, text) != text)
        are_codes = bool(_NAMES_CODES.search(self.name)) or self.texts.all("[0-9]+E[0-9]+")
        outcome = "They look like codes, so the column stays text." if are_codes else "The column is read as numbers."
        fix = "Set the column's `type` to text or float."
        self._doubt(second, f"and {shown(first)} are one number. {outcome}", fix)
        return are_codes

    def _declared(self, kind: str) -> Typed | None:
        conversion = self._declared_conversion(kind)
        if typed := self._converted(conversion):
            if kind == "float" and self.separator == ";":
                self._ask_for_the_mark()
            return typed
        misfits = self.texts.find(
            lambda texts: pc.and_(texts.is_valid(), conversion.of_cleaned(texts).is_null()), MOST_PER_COLUMN + 1
        )
        misfits = misfits or self._stated_misfits(conversion)
        setting = "`date_format`" if kind.startswith("date") else "`decimal`"
        fix = f"Correct the cell or the column's `type`, list the text under `missing`, or set {setting}."
        self.findings += capped(self._misfit(kind, text, row, fix) for text, row in misfits.items())
        return None

    def _misfit(self, kind: str, text: str, row: int, fix: str) -> Finding:
        path, line = self.table.place(row)
        where = "" if line else f" in row {row + 1:,} of the table"
        return Finding(
            "wrong-type",
            f"`{self.name}` is {kind}, but holds {shown(text)}{where}.",
            path,
            line=line,
            field=self.name,
            fix=fix,
        )

    def _declared_conversion(self, kind: str) -> Conversion:
        if kind.startswith("date"):
            return declared_date(kind, self.texts, self.date_format)
        return declared_number(
            kind,
            self.texts,
            decimal=self.reading.decimal,
            is_comma_separated=self.separator == ",",
            table_mark=lambda: self.table.mark,
        )

    def _ask_for_the_mark(self) -> None:
        if self.reading.decimal is None and len(_possible_marks(self.texts)) > 1 and self.table.mark is None:
            for example in self.texts.find(fits(r".*\..*")):
                answers = {'decimal: "."': "for decimals", 'decimal: ","': "for thousands"}
                doubt = f"In `{self.name}`, the point in {shown(example)} may mark decimals or thousands."
                self.findings.append(question(doubt, *self._place_of(example), answers, self.reading))

    def _stated_misfits(self, conversion: Conversion) -> dict[str, int]:
        def misfits() -> Iterator[pa.Array]:
            for cells in self.table.raw(self.name):
                parts = [pc.if_else(values.is_null(), part, None) for part, values in stated_values(conversion, cells)]
                yield first_present([pa.nulls(len(cells), pa.string()), *map(as_text, parts)])

        return Texts(misfits, ()).find(pc.is_valid, MOST_PER_COLUMN + 1)

    def _explain_text(self) -> None:
        """Warns where a column is text by accident, and where spaces make two values of one."""
        texts = self.texts
        if self.shape is None and not self.reading.trim:  # in JSON they are meant
            self._explain_padding()
        if self.is_quoted:
            if texts.all(numbers.FLOAT):
                fix = "Set the column's `type` to integer, float or text."
                self._doubt(str(texts.first), "is a number in quotes. The column stays text.", fix)
            return
        is_decorated = texts.all(f"{_DECORATED}|{numbers.ANY_NUMBER}")
        for stray in texts.find(fits(_DECORATED)) if is_decorated else self._few_strays():
            fix = "Correct it, list it under `missing`, leave its row out with `skip_rows`, or set `type: text`."
            self._doubt(stray, "stands among numbers or dates, so the column is text.", fix)

    def _explain_padding(self) -> None:
        found = self.texts.find(lambda raw: pc.not_equal(raw, pc.utf8_trim_whitespace(raw)), raw=True)
        for padded, row in found.items():
            if not self.texts.find(lambda raw: pc.match_substring(raw, "\n"), raw=True):  # code or prose needs them
                is_twice = padded.strip() and self.texts.find(among([padded.strip()]), raw=True)
                message = f"`{self.name}` holds {shown(padded)}. Spaces around text are kept."
                severity = "warning" if is_twice else "note"
                common = "columns have spaces around text" + (
                    " that they also have without." if is_twice else ", which are kept."
                )
                place = self.table.place(row)
                self.findings.append(Finding("padded-text", message, *place, self.name, "", severity, common=common))

    def _few_strays(self) -> list[str]:
        is_stray = fits_not("|".join([numbers.ANY_NUMBER, *dates.ISO.values()]))
        strays, others = self.texts.tally(is_stray, _MOST_STRAYS)
        if any(re.fullmatch(r"0[0-9]+", stray) for stray in strays):
            return []
        return list(strays) if others >= 2 and strays.total() <= max(1, others // 10) else []

    def _doubt_serial_dates(self) -> None:
        if re.search(r"(?<![a-z])(date|day)(?![a-z])", self.name, re.I) and self.texts.all(
            "([34][0-9]|5[0-4])[0-9]{3}"
        ):
            fix = "Set the column's `date_format` to excel, or its `type` to integer."
            self._doubt(str(self.texts.first), "may be a spreadsheet's date. It is read as an integer.", fix)

    def _place_of(self, example: str) -> Place:
        return self.table.place(self.texts.find(among([example]))[example])

    def _doubt(self, example: str, doubt: str, fix: str) -> None:
        """For a reading that loses nothing."""
        message = f"In `{self.name}`, {shown(example)} {doubt}"
        common = f"columns have a value that {doubt}" if doubt.startswith(("is ", "stands ")) else ""
        self.findings.append(Finding("table-guess", message, *self._place_of(example), self.name, fix, common=common))

    def _ask(self, example: str, doubt: str, answers: dict[str, str]) -> None:
        message = f"In `{self.name}`, {shown(example)} {doubt}"
        self.findings.append(question(message, *self._place_of(example), answers, self.reading, self.name))


def _date(states: str, date_format: str | None = None) -> Conversion:
    return Conversion("date" if states == "day" else "datetime", states=states, date_format=date_format)
