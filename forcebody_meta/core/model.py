"""The Release: what a source resolves to, and what published files are read into."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .build_info import BuildInfo
from .data_types import DataType, data_type_named
from .field_sources import Source
from .findings import Finding

Json = dict[str, Any]

CROISSANT = "croissant.json"
CARD = "README.md"
MD5SUMS = "MD5SUMS.txt"
SHA256SUMS = "SHA256SUMS.txt"

# The key in croissant.json under which the BuildInfo stands.
EXTENSION = "forcebodyMeta"


# What a source, SCHEMA and the loader all say of a field in words.
FIELD_TEXTS = ("description", "unit", "frame", "mask", "flag", "representation", "skeleton")


@dataclass(frozen=True)
class Link:
    """A column of a table."""

    table: str
    column: str

    @classmethod
    def parse(cls, text: str) -> "Link":
        table, _, column = text.partition(".")
        return cls(table, column)

    def __str__(self) -> str:
        return f"{self.table}.{self.column}"


@dataclass(frozen=True)
class Field:
    """A table column or an array field: one row of the SCHEMA file."""

    name: str
    dtype: str = ""  # as SCHEMA spells it: a DataType, or NumPy's name for an array. Empty where it is not known
    shape: tuple[str, ...] | None = ()  # None where it is not known
    description: str = ""
    unit: str = ""
    frame: str = ""
    mask: str = ""
    flag: str = ""
    representation: str = ""
    skeleton: str = ""
    role: str = ""  # of a column: input, label, option, group, task, id or other
    is_role_inferred: bool = False
    optional: bool = False
    range: tuple[float | None, float | None] | None = None  # the least and the greatest value that it may have
    values: tuple[Any, ...] = ()  # the only ones that it may have
    nan: bool | None = None  # whether it may be NaN or blank, if the author has said
    extremes: tuple[float, float] | None = None  # the least and the greatest that it has, where the source asks
    verified: bool = True  # False for what lies inside a pickle
    id: str = ""
    header: str | None = None  # the table column that holds it, where there is a plain one
    references: Link | None = None
    rate: float | Link | None = None  # frames a second
    channels: tuple[str, ...] = ()  # the names along its second axis, where all files agree on them
    parts: tuple["Field", ...] = ()  # of a struct. Their names are dotted, and their shapes lie within its own
    # Only a field that was read from a Croissant file has these.
    source: Source | None = None
    constant: Any = field(default=None, hash=False)
    joins_on: Source | None = None  # the target of its `references`
    nests: tuple[str, str] | None = None  # `parentField`: the key field of the nested records, and of their parents

    @property
    def data_type(self) -> DataType | None:
        return data_type_named(self.dtype)

    @property
    def depth(self) -> int:
        """Of the lists that its values lie in."""
        return len(self.shape or ())

    def key_of(self, part: "Field") -> str:
        return part.name.removeprefix(f"{self.name}.")

    @property
    def is_flat(self) -> bool:
        return not self.shape and self.data_type not in (DataType.BINARY, DataType.STRUCT, DataType.MAP)

    def with_descendants(self) -> Iterator["Field"]:
        """Itself and its parts at any depth, each with the shape that it has in a record."""
        yield self
        for part in self.parts:
            yield from replace(part, shape=(*(self.shape or ()), *(part.shape or ()))).with_descendants()

    @property
    def is_along_time(self) -> bool:
        return (self.shape or ())[:1] == ("T",)

    @property
    def has_bounds(self) -> bool:
        return bool(self.range or self.values or self.nan is False)

    @property
    def bounds(self) -> Json:
        """As a release records them."""
        given = {"range": self.range and list(self.range), "values": list(self.values) or None, "nan": self.nan}
        return {key: value for key, value in given.items() if value is not None}


@dataclass(frozen=True)
class Splits:
    by: str | None = None
    group: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)  # in the card, where the Hub refuses a split's own name


@dataclass(frozen=True)
class RecordSet:
    """Records with fields. Keys, splits and links name table headers."""

    name: str
    fields: tuple[Field, ...] = ()
    description: str = ""
    paths: tuple[str, ...] = ()  # the author's table files
    options: Json = field(default_factory=dict)  # how to read them
    twin: str | None = None
    key: tuple[str, ...] = ()
    splits: Splits = Splits()
    rows: int | None = None
    inline: tuple[Json, ...] | None = None
    needs: tuple[str, ...] = ()  # ids of the files and file sets that mlcroissant opens for it
    is_twin_cast: bool = False  # the twin has some values as text, so our loader reads the author's files
    inferred: frozenset[str] = frozenset()  # which of key, splits and `references:<header>` nobody declared
    is_extracted: bool = False  # its table is made by following the fields' sources, and has a column for each
    data: tuple[Json, ...] | None = None  # Croissant's inline records as they are written, for extraction

    @property
    def all_fields(self) -> list[Field]:
        return [descendant for top in self.fields for descendant in top.with_descendants()]

    @property
    def is_table(self) -> bool:
        return bool(self.paths) or self.inline is not None or self.is_extracted

    @property
    def is_plain(self) -> bool:
        return (bool(self.paths) or self.inline is not None) and all(f.header is not None for f in self.fields)

    @property
    def references(self) -> dict[str, Link]:
        return {f.header: f.references for f in self.fields if f.references and f.header is not None}


@dataclass(frozen=True)
class FileObject:
    id: str
    path: str | None  # None where the file is no part of the release's folder
    url: str = ""
    formats: tuple[str, ...] = ()
    description: str = ""
    sha256: str | None = None
    md5: str | None = None
    size: int | None = None
    containers: tuple[str, ...] = ()

    @property
    def is_repository(self) -> bool:
        return "git+https" in self.formats


@dataclass(frozen=True)
class FileSet:
    id: str
    name: str
    includes: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    description: str = ""
    containers: tuple[str, ...] = ()
    in_archive: bool = False
    count: int | None = None
    size: int | None = None
    has_records: bool = False
    labels: bool = False
    row: Link | None = None
    holds_arrays: bool = False
    fields: tuple[Field, ...] = ()
    dims: dict[str, Link | tuple[int, ...]] = field(default_factory=dict)
    optional: bool = False  # a row of the `row` table may have no file in it
    span: tuple[str, ...] = ()  # two columns of the `row` table, between which a row takes the frames of its file
    archives: tuple[str, ...] = ()  # the paths of those that our own set lies in; `includes` start inside them
    format: str = ""  # of its recordings, where their extension does not say
    options: Json = field(default_factory=dict)  # how to read them, if each is a table
    inferred: bool = False  # nobody declared `row` and `dims`
    excludes: tuple[str, ...] = ()
    root: str = ""  # the folder, with its slash, from which its patterns are read


@dataclass(frozen=True)
class Release:
    about: Json  # the dataset's own JSON-LD properties
    files: tuple[FileObject, ...] = ()
    file_sets: tuple[FileSet, ...] = ()
    record_sets: tuple[RecordSet, ...] = ()
    ledger: tuple[Json, ...] = ()
    build_info: BuildInfo | None = None  # None in a hand-made release
    document: Json = field(default_factory=dict)  # all of croissant.json, where it was read
    notes: tuple[Finding, ...] = ()  # on how its files were found

    @property
    def name(self) -> str:
        return plain_text(self.about.get("name"))

    @property
    def version(self) -> str:
        return plain_text(self.about.get("version"))

    @cached_property
    def tables(self) -> dict[str, RecordSet]:
        return {r.name: r for r in self.record_sets if r.is_table}

    @property
    def distribution(self) -> list[FileObject | FileSet]:
        return [*self.files, *self.file_sets]

    @property
    def array_sets(self) -> tuple[FileSet, ...]:
        return tuple(s for s in self.file_sets if s.holds_arrays)


def plain_text(value: Any) -> str:
    """A JSON-LD value as text, whether it is a list, a language map or a named node."""
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(plain_text, value)))
    if isinstance(value, dict):
        keys = ("@value", "name", "prov:label", "en", "description", "url", "@id")
        return plain_text(next((value[key] for key in keys if key in value), next(iter(value.values()), None)))
    return "" if value is None else str(value)


def schema_name(version: str) -> str:
    return "SCHEMA_v{}.{}.csv".format(*version.split(".")[:2])


def picture_path(name: str) -> str:
    return f"pictures/{name}.svg"


def parse_rate(text: str) -> float | Link | None:
    try:
        return float(text.removesuffix(" Hz")) if text else None
    except ValueError:
        return Link.parse(text)


def shape_text(shape: tuple[str, ...] | None) -> str:
    return "" if shape is None else f"[{','.join(shape)}]"
