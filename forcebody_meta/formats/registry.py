"""Every format that we read: how it is recognised, and who else can read it. A module is imported when first used."""

import importlib
import mimetypes
from importlib.util import find_spec
from types import ModuleType
from typing import Literal, NamedTuple

from ..resources import bundled_json

BYTES = "application/octet-stream"  # for a format that has no media type of its own
PACKINGS = ("gz", "bz2", "xz", "zst")


class Format(NamedTuple):
    name: str
    kind: Literal["table", "recording", "container"]
    module: str
    extensions: str  # in lower case, with spaces between
    media_type: str = BYTES
    packs: bool = False  # whether one of the PACKINGS may follow the extension
    package: str = ""  # that its module needs
    extra: str = ""  # that installs the package
    stock: str = ""  # what stock mlcroissant makes of it: "table", or the dataType of its content
    datasets: str = ""  # the builder with which `datasets` reads it
    arrays: bool = False  # a plain store of arrays: always described, and an error if damaged

    @property
    def is_installed(self) -> bool:
        return not self.package or find_spec(self.package) is not None

    def load(self) -> ModuleType:
        return importlib.import_module(f"{__package__}.{self.module}")


_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

# fmt: off
_FORMATS = [
    Format("csv", "table", "delimited", "csv", "text/csv", packs=True, stock="table", datasets="csv"),
    Format("tsv", "table", "delimited", "tsv", "text/tab-separated-values", packs=True, stock="table", datasets="csv"),
    Format("json", "table", "json_records", "json", "application/json", packs=True, stock="table", datasets="json"),
    Format("jsonl", "table", "json_records", "jsonl ndjson", "application/jsonlines", packs=True, stock="table", datasets="json"),
    Format("parquet", "table", "parquet", "parquet parq pq", "application/x-parquet", packs=True, stock="table", datasets="parquet"),
    Format("xlsx", "table", "workbook", "xlsx", _XLSX, packs=True, package="openpyxl", extra="xlsx"),

    Format("npz", "recording", "npz", "npz", "application/x-npz", arrays=True),
    Format("npy", "recording", "npy", "npy", "application/x-npy", arrays=True),
    Format("hdf5", "recording", "hdf5", "h5 hdf5", "application/x-hdf5", package="h5py", extra="hdf5", arrays=True),
    Format("pickle", "recording", "pickles", "pkl pickle", "application/x-python-pickle", arrays=True),
    Format("torch", "recording", "pickles", "pt pth", "application/x-pytorch", arrays=True),
]
# fmt: on

FORMATS = {format.name: format for format in _FORMATS}
_BY_EXTENSION = {extension: format for format in _FORMATS for extension in format.extensions.split()}

# Media types that stock mlcroissant reads as whole files, and the dataType of their content.
STOCK_READS: dict[str, str] = bundled_json("metadata/vocabulary.json")["stock_reads"]
_OTHER_TYPES = {**mimetypes.MimeTypes().types_map[True], **bundled_json("metadata/vocabulary.json")["media_types"]}


def _extensions(path: str) -> list[str]:
    return path.rpartition("/")[2].lower().split(".")[1:]


def format_of(path: str) -> Format | None:
    match _extensions(path):
        case [*_, inner, packing] if packing in PACKINGS:
            format = _BY_EXTENSION.get(inner)
            return format if format and format.packs else None
        case [*_, extension]:
            return _BY_EXTENSION.get(extension)
    return None


def table_format(path: str) -> str | None:
    format = format_of(path)
    return format.name if format and format.kind == "table" else None


def table_reader(path: str, named: str | None = None) -> ModuleType:
    """A file that is declared a table, and whose extension names no format, is taken for delimited text."""
    return FORMATS[table_format(path) or named or "csv"].load()


def array_format(path: str) -> str | None:
    format = format_of(path)
    return format.name if format and format.arrays else None


def media_type(path: str) -> str:
    """From our formats, then our list, then Python's own. The system's list is left out: machines differ in it."""
    extensions = _extensions(path) or [""]
    if extensions[-2:] in (["csv", "gz"], ["tsv", "gz"]):
        extensions.pop()  # mlcroissant unpacks gzip, and needs the inner type
    format = _BY_EXTENSION.get(extensions[-1])
    return format.media_type if format else _OTHER_TYPES.get(f".{extensions[-1]}", BYTES)
