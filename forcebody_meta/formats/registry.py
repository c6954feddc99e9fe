"""Every format that we read: how it is recognised, and who else can read it. A module is imported when first used.

Code outside `formats` asks what a format can do, and never for its name. So a new format needs no change elsewhere.
"""

import functools
import importlib
import mimetypes
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Literal, NamedTuple

from forcebody_meta.core.resources import bundled_json

from .gridded.zarr_paths import NODES, is_named_root

BYTES = "application/octet-stream"  # for a format that has no media type of its own
PACKINGS = ("gz", "bz2", "xz", "zst")


class Format(NamedTuple):
    name: str
    kind: Literal["table", "recording", "container", "other"]
    module: str  # as `import_module` takes it, relative to this package
    extensions: str  # in lower case, with spaces between
    media_type: str = ""  # where the general lists of media types do not have it
    packs: bool = False  # whether one of the PACKINGS may follow the extension
    package: str = ""  # that its module needs
    extra: str = ""  # that installs the package
    mlcroissant: str = ""  # what mlcroissant makes of it: "table", or the dataType of its content
    datasets: str = ""  # the builder with which `datasets` reads it
    arrays: bool = False  # a plain store of arrays: always described, and an error if damaged
    guarded: str = ""  # which of `describe` and `read` call a library that could crash or hang, and so run apart
    # Where only one does, the module has `needs_guard(file)` for the other.
    main: str = ""  # the field that a sound file has
    companions: bool = False  # whether its files need others that share their stem
    streams: bool = False  # its library takes an open file too, so a large object needs no scratch copy
    is_folder: bool = False  # its companions are a tree of many files; `narrowed` picks those that a read needs
    sidecars: bool = False  # its module has `sidecars(path, store)`: files that describe it, given as its companions
    over_table: bool = False  # a second view of a table's files, so a set may share them with the table
    clips: bool = False  # its module has `read_clips(file, spans)`: a file of just those frames
    numpy: bool = False  # `np.load` opens it
    single: bool = False  # it holds one array, which has no name
    samples: bool = False  # a record is the files whose names agree up to the first dot
    illustrates: bool = False  # a file or two are more likely pictures for the README than data
    names_quantity: bool = False  # a word of a file's name, such as `force` or `vel`, tells what its columns are
    sequential: bool = False  # an archive that is made to be read in order, as a WebDataset shard is
    takes_reading: bool = False  # a recording to which the keys for reading a table apply
    delimiter: str = ""  # the usual one, of delimited text
    columnar: bool = False  # typed columns in row groups, which are read in place
    typed: bool = False  # it gives each column's type, so a source need not
    nested: bool = False  # text whose records may nest, and are reached by JSON paths
    document: bool = False  # a file is one value, which need not be a table
    plugin: str = ""  # the label of the plug-in that adds it
    reader: Any = None  # a plug-in's stand-in for the module

    @property
    def is_installed(self) -> bool:
        return not self.package or _is_installed(self.package)

    @property
    def always_a_table(self) -> bool:
        return self.kind == "table" and not self.document

    @property
    def has_record_lines(self) -> bool:
        """Whether it is text that can be cut between two lines."""
        return bool(self.delimiter) or (self.nested and not self.document)

    def load(self) -> Any:
        return self.reader or _module(self.module)


@functools.cache  # it is asked for with every file
def _module(name: str) -> ModuleType:
    return importlib.import_module(name, __package__)


@functools.cache
def _is_installed(package: str) -> bool:
    return find_spec(package) is not None


_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_BOTH = "describe read"

# fmt: off
_FORMATS = [
    Format("csv", "table", ".tabular.delimited", "csv", "text/csv", delimiter=",", packs=True, mlcroissant="table", datasets="csv"),
    Format("tsv", "table", ".tabular.delimited", "tsv", "text/tab-separated-values", delimiter="\t", packs=True, mlcroissant="table", datasets="csv"),
    Format("json", "table", ".tabular.json_records", "json", "application/json", nested=True, document=True, packs=True, mlcroissant="table", datasets="json"),
    Format("jsonl", "table", ".tabular.json_records", "jsonl ndjson", "application/jsonlines", nested=True, packs=True, mlcroissant="table", datasets="json"),
    Format("parquet", "table", ".tabular.parquet", "parquet parq pq", "application/x-parquet", columnar=True, typed=True, packs=True, mlcroissant="table", datasets="parquet"),
    Format("xlsx", "table", ".tabular.workbook", "xlsx", _XLSX, packs=True, package="openpyxl", extra="xlsx"),
    Format("arrow", "table", ".tabular.arrow_ipc", "arrow arrows feather", "application/vnd.apache.arrow.file", typed=True),
    Format("conll", "table", ".tabular.conll", "conll conllu conllup conllx iob iob2", "text/plain", packs=True, typed=True),
    Format("spaced", "table", ".tabular.spaced", "", packs=True),
    Format("transcripts", "table", ".tabular.transcripts", "", packs=True),
    Format("lines", "table", ".tabular.lines", "", packs=True, typed=True),  # most .txt files are something else, so a source has to say so

    Format("npz", "recording", ".arrays.npz", "npz", "application/x-npz", arrays=True, numpy=True),
    Format("npy", "recording", ".arrays.npy", "npy", "application/x-npy", arrays=True, numpy=True, single=True),
    Format("hdf5", "recording", ".arrays.hdf5", "h5 hdf5", "application/x-hdf5", package="h5py", extra="hdf5", arrays=True, streams=True, guarded=_BOTH),
    Format("pickle", "recording", ".arrays.pickles", "pkl pickle", "application/x-python-pickle", arrays=True),
    Format("torch", "recording", ".arrays.pickles", "pt pth", "application/x-pytorch", arrays=True),

    Format("c3d", "recording", ".motion.c3d", "c3d", main="markers"),
    Format("trc", "recording", ".motion.trc", "trc", main="markers"),
    Format("opensim", "recording", ".motion.opensim", "mot sto", main="time", names_quantity=True),
    Format("bvh", "recording", ".motion.bvh", "bvh", main="rotations"),
    Format("mat", "recording", ".arrays.mat", "mat", package="h5py", extra="mat", guarded=_BOTH),
    Format("audio", "recording", ".media.audio", "wav flac ogg opus mp3 aif aiff", package="soundfile", extra="audio", datasets="audiofolder", guarded=_BOTH, main="audio"),
    Format("image", "recording", ".media.image", "png jpg jpeg gif bmp tif tiff webp", datasets="imagefolder", guarded="read", main="image", illustrates=True),
    Format("video", "recording", ".media.video", "mp4 m4v mov mkv webm avi", package="av", extra="video", streams=True, datasets="videofolder", guarded=_BOTH, main="video", clips=True),
    Format("nifti", "recording", ".media.nifti", "nii nii.gz", package="nibabel", extra="nifti", guarded=_BOTH, main="volume"),
    Format("dicom", "recording", ".media.dicom", "dcm dicom ima", package="pydicom", extra="dicom", guarded=_BOTH, main="pixels"),
    Format("wfdb", "recording", ".signals.wfdb", "hea", package="wfdb", extra="wfdb", guarded=_BOTH, main="signal", companions=True),
    Format("edf", "recording", ".signals.edf", "edf bdf", package="edfio", extra="edf", guarded=_BOTH, main="signal"),
    Format("brainvision", "recording", ".signals.brainvision", "vhdr", main="signal", companions=True),
    Format("netcdf", "recording", ".gridded.netcdf", "nc nc4 netcdf", "application/x-netcdf", package="netCDF4", extra="netcdf", guarded=_BOTH),
    Format("zarr", "recording", ".gridded.zarr", "", package="zarr", extra="zarr", guarded="read", companions=True, is_folder=True),  # told by its path
    Format("lerobot", "recording", ".robots.lerobot", "", sidecars=True, over_table=True),
    # These are built on the other formats, so their modules lie a layer above.
    Format("table", "recording", "forcebody_meta.data.recordings.trial_table", "", takes_reading=True),  # a table for each trial: any extension, so a source has to say so
    Format("bids", "recording", "forcebody_meta.data.recordings.bids_tables", "", sidecars=True, over_table=True),
    Format("webdataset", "recording", "forcebody_meta.data.recordings.webdataset", "", samples=True, datasets="webdataset", companions=True),

    Format("zip", "container", "", "zip", "application/zip"),
    Format("tar", "container", "", "tar tgz tar.gz tar.bz2 tar.xz", sequential=True),

    Format("yaml", "other", "", "", nested=True, document=True),  # read only where a record set asks for it
]
# fmt: on

_BY_NAME = {format.name: format for format in _FORMATS}
_BY_EXTENSION = {extension: format for format in _FORMATS for extension in format.extensions.split()}

# For code that chooses a format. To tell what one can do, use its attributes.
PLAIN_TEXT_TABLE, TRIAL_TABLE, WEBDATASET = (_BY_NAME[name] for name in ("csv", "table", "webdataset"))
ZARR = _BY_NAME["zarr"]
LEROBOT, BIDS_TABLE = _BY_NAME["lerobot"], _BY_NAME["bids"]
_NO_FORMAT = Format("", "other", "", "")


@functools.cache
def plugin_formats() -> tuple[Format, ...]:
    """Raises CannotRun if one is broken. Our own formats are found without this, which spares workers the search."""
    from .plugin_formats import load_formats

    return load_formats(_FORMATS)


class _Formats(Mapping[str, Format]):
    def __getitem__(self, name: str) -> Format:
        return _BY_NAME.get(name) or {format.name: format for format in plugin_formats()}[name]

    def __iter__(self) -> Iterator[str]:
        return (format.name for format in (*_FORMATS, *plugin_formats()))

    def __len__(self) -> int:
        return len(_FORMATS) + len(plugin_formats())


FORMATS = _Formats()


def format_named(name: str | None) -> Format:
    """Without a name, a format that can do nothing."""
    return FORMATS[name] if name else _NO_FORMAT


def _with_extension(extension: str) -> Format | None:
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    return next((format for format in plugin_formats() if extension in format.extensions.split()), None)


# Media types that mlcroissant reads as whole files, and the dataType of their content.
MLCROISSANT_READS: dict[str, str] = bundled_json("metadata/vocabulary.json")["stock_reads"]
_OTHER_TYPES = {**mimetypes.MimeTypes().types_map[True], **bundled_json("metadata/vocabulary.json")["media_types"]}
_CODE = {"py", "ipynb", "r", "rmd", "m", "jl", "sh", "js", "ts", "java", "c", "cc", "cpp", "go", "rs", "toml"}
_SPELLINGS = {
    "parquet": "parquet",
    "jsonl": "json-?l|ndjson|json-seq",
    "json": "json",
    "tsv": "tsv|tab-separated",
    "csv": "csv|comma-separated",
    "xlsx": "spreadsheetml",
    "yaml": r"ya?ml\b",
}


def _extensions(path: str) -> list[str]:
    return path.rpartition("/")[2].lower().split(".")[1:]


@functools.lru_cache(maxsize=1 << 17)  # a build asks about each path many times
def format_of(path: str) -> Format | None:
    if path.endswith(NODES) and path.rpartition("/")[2] in NODES:  # `zarr.json` is no table
        return ZARR if is_named_root(path) else None
    return _format_by(path.rpartition("/")[2].partition(".")[2])


@functools.lru_cache(maxsize=1024)
def _format_by(ending: str) -> Format | None:
    match ending.lower().split("."):
        case [*_, inner, packing] if packing in PACKINGS:
            format = _with_extension(inner)
            return format if format and format.packs else _with_extension(f"{inner}.{packing}")
        case [*_, extension]:
            return _with_extension(extension)
    return None


def table_format(path: str) -> str | None:
    format = format_of(path)
    return format.name if format and format.kind == "table" else None


def as_table(path: str, named: str | None = None) -> Format:
    """The table format that its extension names, or else the named one, or else a format that can do nothing.

    A format that only we read goes before the extension, since CoNLL often lies in a .tsv file.
    """
    return format_named(named if named and not format_named(named).mlcroissant else table_format(path) or named)


def table_reader(path: str, named: str | None = None) -> Any:
    """A file that is declared a table, and whose extension names no format, is taken for delimited text."""
    return FORMATS[as_table(path, named).name or "csv"].load()


def declared_format(path: str, media_types: Iterable[str]) -> str | None:
    """The table format that its extension names, or else its media type in any usual spelling; or `yaml`."""
    words = " ".join([*media_types, *_extensions(path)[-1:]]).lower()
    return table_format(path) or next((name for name, spelt in _SPELLINGS.items() if re.search(spelt, words)), None)


def is_code(path: str) -> bool:
    return not _CODE.isdisjoint(_extensions(path)[-1:])


def array_format(path: str) -> str | None:
    format = format_of(path)
    return format.name if format and format.arrays else None


def recording_format(path: str) -> Format | None:
    format = format_of(path)
    return format if format and format.kind == "recording" else None


def is_archive(path: str) -> bool:
    format = format_of(path)
    return format is not None and format.kind == "container"


def container_type(path: str) -> str:
    """mlcroissant looks inside just these two types, and tells a compressed tar by itself."""
    return "application/zip" if format_of(path) is FORMATS["zip"] else "application/x-tar"


def mlcroissant_decodes(media_type: str) -> bool:
    """Whether mlcroissant makes something else of such a file than its bytes."""
    return media_type in {
        *MLCROISSANT_READS,
        "image/tiff",
        *(format.media_type for format in _FORMATS if format.mlcroissant),
    }


def media_type(path: str) -> str:
    """From our formats, then our list, then Python's own. The system's list is left out: machines differ in it."""
    return _media_type_by(path.rpartition("/")[2].partition(".")[2])


@functools.lru_cache(maxsize=1024)
def _media_type_by(ending: str) -> str:
    extensions = ending.lower().split(".")
    if extensions[-2:] in (["csv", "gz"], ["tsv", "gz"]):
        extensions.pop()  # mlcroissant unpacks gzip, and needs the inner type
    format = _with_extension(extensions[-1])
    return (format and format.media_type) or _OTHER_TYPES.get(f".{extensions[-1]}", BYTES)
