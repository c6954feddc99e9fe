"""What `build` records in croissant.json because Croissant has no words for it. A hand-made release has none.

To add a key, add a field with a default. It is written in camel case, and only where it differs from the default.
"""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

NEWEST_BUILD_FORMAT = 3

Count = Annotated[int, Meta(ge=0, lt=2**53)]


class _Info(Struct, frozen=True, omit_defaults=True, rename="camel"):
    pass


class SplitsInfo(_Info, frozen=True, kw_only=True):
    by: str | None = None
    group: str | None = None
    files: dict[str, str] = {}
    names: tuple[str, ...] = ()
    renamed: dict[str, str] = {}


class TableInfo(_Info, frozen=True, kw_only=True):
    paths: Annotated[tuple[str, ...], Meta(min_length=1)] = ()
    options: dict[str, Any] = {}  # a Reading
    twin: str | None = None
    respelt: bool = False
    rows: Count | None = None
    splits: SplitsInfo | None = None
    references: dict[str, str] = {}


class FileSetInfo(_Info, frozen=True, kw_only=True):
    name: str | None = None
    count: Count | None = None
    arrays: bool | None = None
    format: str = ""
    options: dict[str, Any] = {}  # a Reading
    labels: bool = False
    row: str | None = None
    optional: bool = False
    span: Annotated[tuple[str, ...], Meta(min_length=2, max_length=2)] = ()
    dims: dict[str, str | tuple[Count, ...]] = {}


class BuildInfo(_Info, frozen=True, kw_only=True):
    hub: str | None = None
    revision: str | None = None
    bounds: dict[str, dict[str, dict[str, Any]]] = {}  # by record set or file set, then by field
    accept: tuple[dict[str, Any], ...] = ()
    ranges: bool = False
    ignore: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    source: str | None = None  # its path, if it lies in the data folder
    seal: str | None = None
    outputs: tuple[str, ...] = ()
    schema: str | None = None  # the record set of the SCHEMA file
    tables: dict[str, TableInfo] = {}
    file_sets: dict[str, FileSetInfo] = {}  # by id
    read_into_tables: tuple[str, ...] = ()  # patterns of files whose format only the source makes known
    figures: tuple[dict[str, str], ...] = ()

    def to_json(self) -> dict[str, Any]:
        # The hook is for the texts of a source, which are of a subclass of str.
        return {"format": NEWEST_BUILD_FORMAT, **msgspec.to_builtins(self, enc_hook=str)}
