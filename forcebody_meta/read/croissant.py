"""Any Croissant 1.0 or 1.1 document, ours or not, to a Release. Malformed parts are left for the rules to report."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from ..findings import CannotRun, Finding, Unreadable
from ..formats.registry import array_format, table_format
from ..model import (
    EXTENSION,
    EXTENSION_FORMAT,
    Field,
    FileObject,
    FileSet,
    Json,
    Link,
    RecordSet,
    Release,
    Splits,
    plain_text,
)
from ..store.base import Store
from ..store.paths import included, is_safe, tidy
from ..text import as_list
from .jsonld import all_fields, get, has_type, node_id, nodes, short_type, target, text, texts

HUB_URL = re.compile(
    r"(?P<endpoint>https?://[^/]+)/datasets/(?P<repo>[^/]+/[^/]+)/(?:resolve|raw|blob)/(?P<revision>[^/]+)/(?P<path>[^?#]+)"
)
_TYPES = {"Text": "text", "URL": "text", "Boolean": "boolean", "Date": "date", "DateTime": "datetime"}
_TABLE_FORMATS = {"text/csv", "text/tab-separated-values", "application/x-parquet", "application/jsonlines"}
_ARRAY_FORMATS = {"application/x-npz", "application/x-npy", "application/x-hdf5"}


def is_url(address: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", address))


def read_release(document: Json, store: Store, file: str) -> Release:
    extension = document.get(EXTENSION, {})
    if not isinstance(extension, dict) or extension.get("format", EXTENSION_FORMAT) != EXTENSION_FORMAT:
        raise CannotRun(f"{file} was written by a newer forcebody-meta. Upgrade to read it.")
    try:
        return _read(document, extension, store)
    except (TypeError, AttributeError, KeyError, ValueError) as error:
        if not extension:
            raise
        message = f"Its `{EXTENSION}` entry is damaged ({error})."
        raise Unreadable(Finding("invalid-croissant", message, file, fix="Build the release again.")) from None


def _read(document: Json, extension: Json, store: Store) -> Release:
    distribution = nodes(document, "distribution")
    files = {node_id(n): _file_object(n) for n in distribution if not has_type(n, "FileSet")}
    home = _home_repository(document, extension, list(files.values()))
    for id, file in files.items():
        in_folder = all(c in files and files[c].is_repository for c in file.containers)
        if in_folder and not file.is_repository:
            name = next(text(n, "name") for n in distribution if node_id(n) == id)
            files[id] = replace(file, path=_path(file.url, name, home, bool(extension), store.has))
    sets = {node_id(n): _file_set(n, files, extension) for n in distribution if has_type(n, "FileSet")}
    reader = _RecordSetReader(document, extension, files, sets, store)
    record_sets = tuple(reader.record_set(node) for node in nodes(document, "recordSet"))
    used = {id for record_set in record_sets for id in record_set.needs}
    return Release(
        {k: v for k, v in document.items() if k not in ("@context", "distribution", "recordSet", EXTENSION)},
        tuple(files.values()),
        tuple(replace(s, has_records=s.id in used) for s in sets.values()),
        record_sets,
        tuple({str(k): str(v) for k, v in entry.items()} for entry in extension.get("figures", ())),
        extension,
        document,
    )


def _file_object(node: Json) -> FileObject:
    size = re.fullmatch(r"(\d{1,20})\s*(?:B|bytes)?", text(node, "contentSize"))
    return FileObject(
        node_id(node),
        None,
        text(node, "contentUrl"),
        texts(node, "encodingFormat"),
        plain_text(get(node, "description")),
        text(node, "sha256") or None,
        text(node, "md5") or None,
        int(size[1]) if size else None,
        tuple(map(target, as_list(get(node, "containedIn")))),
    )


def _home_repository(document: Json, extension: Json, files: list[FileObject]) -> str | None:
    """The Hub repository that most URLs point into. A file in any other is no part of this folder."""
    repos = [match["repo"] for file in files if (match := HUB_URL.match(file.url))]
    return extension.get("hub") or max(repos, key=repos.count, default=None)


def _path(url: str, name: str, home: str | None, is_ours: bool, exists: Callable[[str], bool]) -> str | None:
    if not is_url(url):
        return tidy(url) or None
    if (match := HUB_URL.match(url)) and match["repo"] == home:
        return unquote(match["path"])
    try:
        parts = unquote(urlsplit(url).path).split("/")
    except ValueError:
        return None
    if is_ours and name and "/".join(parts).endswith("/" + name):
        return name
    candidates = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return next((path for path in (*candidates, name) if is_safe(path) and exists(path)), None)


def _file_set(node: Json, files: dict[str, FileObject], extension: Json) -> FileSet:
    own = extension.get("fileSets", {}).get(node_id(node), {})
    containers = tuple(map(target, as_list(get(node, "containedIn"))))
    includes, formats = texts(node, "includes"), texts(node, "encodingFormat")
    size = re.fullmatch(r"(\d{1,20}) B", text(node, "contentSize"))
    in_archive = not all(c in files and files[c].is_repository for c in containers)
    looks_like_arrays = bool(_ARRAY_FORMATS & set(formats)) or any(map(array_format, includes))
    return FileSet(
        node_id(node),
        str(own.get("name", node_id(node))),
        includes,
        formats,
        plain_text(get(node, "description")),
        containers,
        in_archive,
        int(own["count"]) if "count" in own else None,
        int(size[1]) if size else None,
        labels=bool(own.get("labels")),
        row=Link.parse(own["row"]) if "row" in own else None,
        holds_arrays=bool(own.get("arrays", looks_like_arrays and not in_archive)),
        dims={k: Link.parse(v) if isinstance(v, str) else tuple(map(int, v)) for k, v in own.get("dims", {}).items()},
    )


class _RecordSetReader:
    def __init__(
        self, document: Json, extension: Json, files: dict[str, FileObject], sets: dict[str, FileSet], store: Store
    ) -> None:
        self.extension, self.files, self.sets, self.store = extension, files, sets, store
        self.owners = {node_id(f): (r, f) for r in nodes(document, "recordSet") for f in all_fields(r)}

    def record_set(self, node: Json) -> RecordSet:
        name = node_id(node)
        own = self.extension.get("tables", {}).get(name, {})
        origin = self._table_origin(node)
        fields = tuple(self._field(node, field, origin, own) for field in nodes(node, "field"))
        inline = None
        if get(node, "data") is not None:
            inline = tuple({f.name: row.get(f.id) for f in fields} for row in nodes(node, "data"))
        key = [_by_id(fields, node_id(part), name) for part in as_list(get(node, "key"))]
        splits = own.get("splits", {})
        by = next((f.header for f, n in zip(fields, nodes(node, "field"), strict=True) if self._names_splits(n)), None)
        return RecordSet(
            name,
            fields,
            plain_text(get(node, "description")),
            tuple(map(str, own["paths"])) if "paths" in own else self._paths(origin),
            dict(own.get("options", self._options(origin) if not own else {})),
            own.get("twin"),
            tuple(f.header for f in key if f and f.header) if all(f and f.header for f in key) else (),
            Splits(
                splits.get("by", by), splits.get("group"), dict(splits.get("files", {})), tuple(splits.get("names", ()))
            ),
            int(own["rows"]) if "rows" in own else None,
            inline,
            tuple(sorted(self._needs(node, set()))),
        )

    def _table_origin(self, node: Json) -> str | None:
        """The one file or file set that the record set takes columns from, if there is just one."""
        sources = [get(field, "source") for field in all_fields(node)]
        origins = {target(source) for source in sources if source and target(source) not in self.owners}
        has_columns = any(get(get(source, "extract"), "column") for source in sources)
        return origins.pop() if len(origins) == 1 and has_columns else None

    def _paths(self, origin: str | None) -> tuple[str, ...]:
        file, file_set = self.files.get(origin or ""), self.sets.get(origin or "")
        if file and file.path and (_TABLE_FORMATS & set(file.formats) or table_format(file.path) in ("csv", "tsv")):
            return (file.path,)
        if file_set and not file_set.in_archive and _TABLE_FORMATS & set(file_set.formats):
            return tuple(included(file_set.includes, self.store.files))
        return ()

    def _options(self, origin: str | None) -> Json:
        holder = self.files.get(origin or "") or self.sets.get(origin or "")
        return {"format": "parquet"} if holder and "application/x-parquet" in holder.formats else {}

    def _header(self, record_set: Json, field: Json, origin: str | None) -> str | None:
        if get(record_set, "data") is not None:
            return _short_name(field, node_id(record_set))
        source = get(field, "source")
        column = text(get(source, "extract"), "column")
        is_plain = column and target(source) == origin and not get(source, "transform") and not get(source, "format")
        return column.strip() if is_plain and _dtype(field) else None

    def _field(self, record_set: Json, node: Json, origin: str | None, own: Json) -> Field:
        header = self._header(record_set, node, origin)
        references = own.get("references", {}).get(header)
        link = Link.parse(references) if references else None
        parent = self.owners.get(target(get(node, "references")))
        if parent and not link and not (own and self._names_splits(node)):
            column = self._header(*parent, self._table_origin(parent[0]))
            link = Link(node_id(parent[0]), column) if column else None
        sizes = text(node, "arrayShape") or ("-1" if get(node, "isArray") or get(node, "repeated") else "")
        return Field(
            _short_name(node, node_id(record_set)),
            _dtype(node),
            tuple(size if size.isdigit() else "*" for size in sizes.replace(" ", "").split(",") if size),
            plain_text(get(node, "description")),
            text(node, "unitText"),
            id=node_id(node),
            header=header,
            references=link,
        )

    def _names_splits(self, field: Json) -> bool:
        parent = self.owners.get(target(get(field, "references")))
        return parent is not None and "Split" in map(short_type, texts(parent[0], "dataType"))

    def _needs(self, node: Json, seen: set[str]) -> set[str]:
        seen.add(node_id(node))
        pending = [target(get(f, term)) for f in all_fields(node) for term in ("source", "references") if get(f, term)]
        needs: set[str] = set()
        while pending:
            id = pending.pop()
            holder = self.files.get(id) or self.sets.get(id)
            if holder and id not in needs:
                needs.add(id)
                pending += holder.containers
            elif id in self.owners and node_id(self.owners[id][0]) not in seen:
                needs |= self._needs(self.owners[id][0], seen)
        return needs


def _short_name(field: Json, record_set: str) -> str:
    return (plain_text(get(field, "name")) or node_id(field)).removeprefix(f"{record_set}/")


def _by_id(fields: tuple[Field, ...], id: str, record_set: str) -> Field | None:
    return next((field for field in fields if field.id in (id, f"{record_set}/{id}")), None)


def _dtype(field: Any) -> str:
    for name in map(short_type, texts(field, "dataType")):
        if name in _TYPES:
            return _TYPES[name]
        if re.fullmatch(r"Integer|U?Int\d+|Float(64)?", name):
            return "float" if name.startswith("Float") else "integer"
    return ""
