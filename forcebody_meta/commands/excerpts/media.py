"""Media in an export: each file's own bytes, as the Image, Audio and Video features of `datasets`."""

import json
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from forcebody_meta.core.model import FileSet
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.opening import Kind
from forcebody_meta.data.recordings.values import cut_out
from forcebody_meta.formats.datasets_view import AUDIO, IMAGES, VIDEOS, builder_of
from forcebody_meta.formats.registry import format_named
from forcebody_meta.loading.files import CONTENT, Files
from forcebody_meta.storage.paths import stem, tidy

_FEATURES = {IMAGES: "Image", AUDIO: "Audio", VIDEOS: "Video"}


class Stored(dict):
    """`bytes` and `path`, as `datasets` keeps a file."""

    @property
    def nbytes(self) -> int:
        return len(self["bytes"])


def feature_of(name: str, file_set: FileSet) -> str | None:
    """Of a field that is a whole image, sound or video."""
    if format_named(file_set.format).samples:
        return None if "." in name else _FEATURES.get(builder_of(f"sample.{name}") or "")
    formats = {format_for(pattern, file_set.format) for pattern in file_set.includes}
    format = formats.pop() if len(formats) == 1 else None
    if not format or name not in (format.main, CONTENT) or (file_set.span and not format.clips):
        return None
    return _FEATURES.get(format.datasets)


class StoredFiles(Files):
    """Gives media undecoded."""

    def read(self, named: str, names: Collection[str], file_set: FileSet) -> dict[str, Any]:
        media = [name for name in names if feature_of(name, file_set)]
        others = [name for name in names if name not in media]
        found = super().read(named, others, file_set) if others else {}
        folder, slash, own = tidy(named).rpartition("/")
        for name in media:
            file_name = f"{own.partition('.')[0]}.{name}" if format_named(file_set.format).samples else own
            if file_name == own or self.store.contains(folder + slash + file_name):
                with self.open(folder + slash + file_name) as file:
                    found[name] = Stored(bytes=content, path=file_name) if (content := file.read()) else None
        return found

    def read_span(self, named: str, names: Collection[str], file_set: FileSet, span: tuple[int, int]) -> dict[str, Any]:
        media = [name for name in names if feature_of(name, file_set)]
        found = super().read_span(named, [name for name in names if name not in media], file_set, span)
        for name in media:
            clip = cut_out(self._located(tidy(named), Kind.of(file_set)), [span])
            found[name] = Stored(bytes=clip, path=f"{stem(named)}_{span[0]}.mp4")
        return found


def with_features(schema: Any, features: dict[str, str]) -> Any:
    """Beside those that the schema notes already."""
    if not features:
        return schema
    metadata = dict(schema.metadata or {})
    noted = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    for name, feature in features.items():
        noted[name] = [{"_type": feature}] if pa.types.is_list(schema.field(name).type) else {"_type": feature}
    return schema.with_metadata(metadata | {b"huggingface": json.dumps({"info": {"features": noted}})})
