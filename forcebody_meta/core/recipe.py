"""How a Croissant file says that a record set is made from files. Plain data, which `extraction` follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

COLUMN, JSON_PATH, FILE_PROPERTY = "column", "jsonPath", "fileProperty"
REGEX, SEPARATOR = "regex", "separator"


class Step(NamedTuple):
    """An extraction or a transform, under its Croissant name."""

    kind: str
    argument: str


@dataclass(frozen=True)
class Source:
    """Either an `origin`, which is a file or a file set, with an `extract`; or a `field` of a record set."""

    origin: str = ""
    field: str = ""
    extract: Step | None = None
    transforms: tuple[Step, ...] = ()
    format: str = ""


@dataclass(frozen=True)
class FieldRecipe:
    id: str
    name: str
    type: str = ""  # of a column, or `image` or `binary`; empty where the data is to tell
    depth: int = 0  # of the lists that it is declared to lie in
    source: Source | None = None
    references: Source | None = None
    value: Any = None  # a constant
    parts: tuple["FieldRecipe", ...] = ()
    nests: tuple[str, str] | None = None  # `parentField`: the key field of the nested records, and of their parents
    is_guessed: bool = False  # the file gives no source, and this is the only one that fits

    def with_descendants(self) -> Iterator["FieldRecipe"]:
        yield self
        for part in self.parts:
            yield from part.with_descendants()


@dataclass(frozen=True)
class Recipe:
    name: str
    fields: tuple[FieldRecipe, ...]
    data: tuple[dict[str, Any], ...] | None = None  # inline records

    @property
    def all_fields(self) -> list[FieldRecipe]:
        return [one for field in self.fields for one in field.with_descendants()]


@dataclass(frozen=True)
class Origin:
    """The files of a FileObject or a FileSet, as they were found."""

    paths: tuple[str, ...]  # by which they are opened
    fullpaths: tuple[str, ...]  # as Croissant names them: from the root of their container
    media_types: tuple[str, ...] = ()
