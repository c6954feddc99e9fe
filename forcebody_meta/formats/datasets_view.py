"""What `datasets.load_dataset` makes of a folder's file names, as far as a card has to know."""

import functools
import re
from collections import Counter
from collections.abc import Iterable

IMAGES, AUDIO, VIDEOS = "imagefolder", "audiofolder", "videofolder"
_BUILDERS = {
    "csv": "csv tsv",
    "json": "json jsonl ndjson",
    "parquet": "parquet geoparquet gpq",
    "arrow": "arrow",
    "text": "txt",
    "xml": "xml",
    "webdataset": "tar",
    "hdf5": "h5 hdf5",
    IMAGES: "png jpg jpeg gif bmp tif tiff webp jp2 pgm ppm pbm tga",
    AUDIO: "wav flac ogg opus mp3 aiff au caf",
    VIDEOS: "mp4 avi mov mkv mpeg",
    "meshfolder": "glb gltf ply stl",
    "pdffolder": "pdf",
    "niftifolder": "nii",
    "": "zip",  # it goes by the members
}
_BY_EXTENSION = {extension: builder for builder, extensions in _BUILDERS.items() for extension in extensions.split()}
_NEEDS = {
    IMAGES: "datasets pillow",
    AUDIO: "datasets torch torchcodec",
    VIDEOS: "datasets torch torchcodec",
    "webdataset": "datasets pillow",
    "meshfolder": "datasets trimesh",
    "pdffolder": "datasets pdfplumber",
    "niftifolder": "datasets nibabel",
}
_FAVOURED = ("csv", "json", "jsonl", "arrow", "parquet")  # in a draw, the last most
_IGNORED = ("README.md", "config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json")
_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
SPLIT_KEYWORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_SPLIT_WORD = re.compile(rf"(^|[-/._ 0-9])({'|'.join(SPLIT_KEYWORDS)})[-/._ 0-9]")


def _extensions(path: str) -> list[str]:
    """Those that it knows. Only media may have theirs in capitals."""
    return _known_in(path.rpartition("/")[2].partition(".")[2])


@functools.lru_cache(maxsize=1024)
def _known_in(ending: str) -> list[str]:
    given = ending.split(".")
    folded = [e.lower() if e.isupper() and _BY_EXTENSION.get(e.lower(), "").endswith("folder") else e for e in given]
    return [extension for extension in folded if extension in _BY_EXTENSION]


def builder_of(path: str) -> str | None:
    """None for a file that it passes over, even where a config names it."""
    known = _extensions(path)
    return _BY_EXTENSION[known[-1]] if known else None


def reads_whole_files(builder: str | None) -> bool:
    """Whether each file is a record, such as an image."""
    return (builder or "").endswith("folder")


def gives_records(builder: str | None) -> bool:
    """Of an HDF5 file it makes rows only if all its arrays are equally long, and a zip's name says nothing."""
    return bool(builder) and builder != "hdf5"


def is_read_safely(builder: str | None) -> bool:
    """Whether it unpacks no archive for such a file, and runs no library that a damaged one could crash."""
    return builder in ("csv", "json", "parquet", "arrow", "text", IMAGES, AUDIO, VIDEOS)


def install_hint(builder: str | None) -> str:
    """What pip needs for it to give a record."""
    return _NEEDS.get(builder or "", "datasets")


def is_metadata(path: str) -> bool:
    """Whether it takes the file for the labels of the images or sounds around it."""
    return path.rpartition("/")[2] in _METADATA


def guessed_files(paths: Iterable[str]) -> list[str]:
    """What it loads where the card has no configs: files of the commonest kind, and in splits if any is named so."""
    known = [path for path in paths if _extensions(path) and path.rpartition("/")[2] not in _IGNORED]
    return files_of_commonest_kind([path for path in known if _SPLIT_WORD.search(path)] or known)


def files_of_commonest_kind(paths: Iterable[str]) -> list[str]:
    """It reads a split with one builder, and passes over the files of any other."""
    known = [path for path in paths if _extensions(path) and path.rpartition("/")[2] not in _IGNORED]
    counts = Counter((not is_metadata(path), extension) for path in known for extension in _extensions(path))

    def rank(kind: tuple[bool, str]) -> tuple:
        is_data, extension = kind
        return is_data, counts[kind], _FAVOURED.index(extension) if extension in _FAVOURED else -1, extension

    builder = _BY_EXTENSION[max(counts, key=rank)[1]] if counts else ""
    return [p for p in known if builder_of(p) == builder or (builder.endswith("folder") and is_metadata(p))]


def split_in(path: str) -> str | None:
    """The split that it would read from the file's name."""
    word = _SPLIT_WORD.search(path)
    return SPLIT_KEYWORDS[word[2]] if word else None
