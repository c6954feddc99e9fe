"""How a table's files are read: what a source says of it, and what a release records."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

NO_HEADER = 0  # as `header_row`
EITHER_QUOTING = "either"  # as `quoting`, for a hand-made release, which cannot say
WHOLE_FILE = "."  # as `records`


@dataclass(frozen=True)
class ColumnReading:
    type: str | None = None
    missing: tuple[str, ...] = ()
    date_format: str | None = None
    first_year: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """None leaves a matter to be told from the file. docs/source.md explains the keys."""

    delimiter: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    first_year: int | None = None
    header_row: int | None = None
    header_rows: int | None = None
    row_names: bool | None = None
    blank_rows: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    skip_labels: tuple[str, ...] | None = None
    sheet: str | None = None
    trim: bool | None = None
    names: tuple[str, ...] = ()
    quoting: str | None = None
    records: str | None = None
    orient: str | None = None
    merged: str | None = None
    missing: tuple[str, ...] = ()
    empty_text: bool | None = None  # whether JSON's "" is a text, and not a missing value
    json_parts: tuple[str, ...] = ()  # the dotted names of objects that stay whole, as JSON text
    by_file: dict[str, dict[str, Any]] = field(default_factory=dict)  # settled keys in which its files differ
    pattern: str | None = None  # of the files' paths, whose parts become columns
    split_column: str | None = None
    split_of: dict[str, str] = field(default_factory=dict)  # by path, where the files are the splits
    split_where: dict[str, str] = field(default_factory=dict)  # a rule for each split
    split_lists: dict[str, str] = field(default_factory=dict)  # a file for each split, with values of `split_key`
    split_key: str | None = None
    format: str | None = None  # where the extension does not say
    nan_is_missing: bool = False  # in Parquet's floats, as mlcroissant has it
    lists_as_arrays: bool = False  # every regular list loads as an array, not only those of numbers
    columns: dict[str, ColumnReading] = field(default_factory=dict)  # by header, or by a pattern such as `id_*`
    # A release records what its build guessed. Reading it guesses nothing more, so a newer reader gives the same rows.
    guesses: bool = True

    def column(self, header: str) -> ColumnReading:
        return self.columns.get(header, ColumnReading())

    def of_file(self, path: str) -> "Reading":
        return replace(self, **self.by_file[path]) if path in self.by_file else self

    def with_types(self, types: dict[str, str]) -> "Reading":
        return replace(self, columns=self.columns | {n: replace(self.column(n), type=t) for n, t in types.items()})

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Reading":
        """Raises TypeError or AttributeError where it has another form than `to_json` gives."""
        columns = {name: ColumnReading(**_tupled(column)) for name, column in given.get("columns", {}).items()}
        return cls(**_tupled(given | {"columns": columns}))

    def to_json(self) -> dict[str, Any]:
        """What differs from the defaults."""
        columns = {name: _set_fields(column) for name, column in self.columns.items()}
        return _set_fields(replace(self, columns={})) | ({"columns": columns} if columns else {})


def _tupled(given: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}


def _set_fields(reading: Reading | ColumnReading) -> dict[str, Any]:
    values = ((f.name, getattr(reading, f.name), getattr(type(reading)(), f.name)) for f in fields(reading))
    return {name: list(value) if isinstance(value, tuple) else value for name, value, usual in values if value != usual}
