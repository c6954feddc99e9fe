"""Formats that other packages add: the small public description, and its entry in the registry."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

from forcebody_meta.core.entry_points import describe_error, load_plugins
from forcebody_meta.core.findings import Finding, Outage, Unreadable
from forcebody_meta.core.reading import Reading

from .recording import Damaged, Description, File
from .registry import PACKINGS, Format

if TYPE_CHECKING:  # NumPy and Arrow are not needed to learn that there are no plug-ins
    import pyarrow as pa

    from .fields import Fields
    from .tabular.grid import Grid


@dataclass(frozen=True, kw_only=True)
class PluginFormat:
    name: str
    extensions: Sequence[str]
    media_type: str = ""

    def _entry(self, label: str) -> Format:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class RecordingFormat(PluginFormat):
    """A format in which a file is one record, with arrays as its fields.

    Attributes:
        name: What `format` calls it in a source: lower-case letters, digits and underscores.
        extensions: Such as `["pcm"]`. Those of another format are refused.
        fields: Takes the open file, and returns its `Fields`. It raises `Damaged` or `NotSupported` if it cannot.
        media_type: By default, the usual one for the extension, or else `application/octet-stream`.
        main: The field that every sound file has. The card's quick start shows it.
        guarded: Read in a separate process, with limits on time and memory. Set it if native code could crash.
    """

    fields: Callable[[BinaryIO], "Fields"]
    main: str = ""
    guarded: bool = False

    def _entry(self, label: str) -> Format:
        guarded = "describe read" if self.guarded else ""
        return Format("", "recording", "", "", main=self.main, guarded=guarded, reader=_RecordingReader(self, label))


@dataclass(frozen=True, kw_only=True)
class TableFormat(PluginFormat):
    """A format in which a file is a table. mlcroissant gets its rows from a Parquet twin.

    Attributes:
        name: Lower-case letters, digits and underscores.
        extensions: Such as `["dta"]`. Those of another format are refused.
        batches: Takes the open file, and yields Arrow record batches with the types that the file states. It raises
            `Damaged` or `NotSupported` if it cannot.
        media_type: By default, the usual one for the extension, or else `application/octet-stream`.
    """

    batches: Callable[[BinaryIO], Iterable["pa.RecordBatch"]]

    def _entry(self, label: str) -> Format:
        return Format("", "table", "", "", reader=_TableReader(self, label))


@dataclass(frozen=True, eq=False)
class _TableReader:
    format: TableFormat
    label: str

    def batches(self, file: BinaryIO, grid: "Grid", reading: Reading) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        try:
            with _naming(self.label):
                for batch in self.format.batches(file):
                    if not isinstance(batch, pa.RecordBatch):
                        raise TypeError(f"it gave a {type(batch).__name__}, not a RecordBatch")
                    yield batch
        except Damaged as error:
            raise Unreadable(Finding("unreadable-table", f"It cannot be read: {error}.", grid.path)) from error


@dataclass(frozen=True, eq=False)
class _RecordingReader:
    format: RecordingFormat
    label: str

    def describe(self, file: File) -> Description:
        with _naming(self.label):
            return self.format.fields(file.stream()).description()

    def read(self, file: File, names: Collection[str]) -> dict[str, Any]:
        with _naming(self.label):
            return self.format.fields(file.stream()).values(names)


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except Outage:
        raise
    except Exception as error:  # the file's fault or the plug-in's: we cannot tell which
        raise Damaged(f"the {label} failed on it ({describe_error(error)})") from error


def load_formats(built_in: Sequence[Format]) -> tuple[Format, ...]:
    known = list(built_in)

    def adopt(plugin: PluginFormat, label: str) -> Format:
        given = [plugin.extensions] if isinstance(plugin.extensions, str) else plugin.extensions
        extensions = [extension.lower().removeprefix(".") for extension in given]
        for word in (plugin.name, *extensions):
            if not re.fullmatch("[a-z0-9_]+", word) or word in PACKINGS:
                raise ValueError(f"`{word}` cannot be a format's name or extension")
        for other in known:
            if other.name == plugin.name or set(other.extensions.split()) & set(extensions):
                owner = f"the {other.plugin}" if other.plugin else f"the format `{other.name}`"
                raise ValueError(f"its name or an extension is taken by {owner}")
        entry = plugin._entry(label)._replace(
            name=plugin.name, extensions=" ".join(extensions), media_type=plugin.media_type, plugin=label
        )
        known.append(entry)
        return entry

    return tuple(load_plugins("formats", PluginFormat, adopt))
