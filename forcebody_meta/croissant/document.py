"""Any Croissant 1.0 or 1.1 document, ours or not, to a Release. Malformed parts are left for the rules to report."""

from dataclasses import replace

from forcebody_meta.core.build_info import BuildInfo, SplitsInfo, TableInfo
from forcebody_meta.core.data_types import DataType
from forcebody_meta.core.field_sources import COLUMN
from forcebody_meta.core.model import EXTENSION, Field, Json, Link, RecordSet, Release, Splits
from forcebody_meta.core.reading import EITHER_QUOTING
from forcebody_meta.core.text import as_list
from forcebody_meta.croissant.extraction.frames import UNNAMED
from forcebody_meta.formats.registry import Format, declared_format, format_named
from forcebody_meta.storage.base import Store

from .distribution import Distribution, members_among
from .extension import read_build_info
from .fields import declared_record_sets
from .jsonld import get, node_id, nodes, short_type, text, texts

_CELL_TYPES = (DataType.TEXT, DataType.INTEGER, DataType.FLOAT, DataType.BOOLEAN, DataType.DATE, DataType.DATETIME)
_SPLIT_TYPES = {"Split", "Q3985153"}


def read_release(document: Json, store: Store, file: str) -> Release:
    build_info = read_build_info(document, file)
    distribution = Distribution(document, build_info, store, file)
    files, sets = distribution.files, distribution.sets
    reader = _RecordSetReader(document, build_info, distribution, store, file)
    record_sets = reader.record_sets()
    used = {id for record_set in record_sets for id in record_set.needs}
    return Release(
        about={k: v for k, v in document.items() if k not in ("@context", "distribution", "recordSet", EXTENSION)},
        files=tuple(files.values()),
        file_sets=tuple(replace(s, has_records=s.id in used) for s in sets.values()),
        record_sets=record_sets,
        ledger=build_info.figures if build_info else (),
        build_info=build_info,
        document=document,
        notes=tuple(distribution.notes),
    )


class _RecordSetReader:
    """Adds to each declared record set how its table is read, and how it relates to the others."""

    def __init__(
        self, document: Json, build_info: BuildInfo | None, distribution: Distribution, store: Store, file: str
    ) -> None:
        self.recorded_tables = build_info.tables if build_info else {}
        self.build_info, self.files, self.sets = build_info, distribution.files, distribution.sets
        self.store, self.file = store, file
        table_ids = [id for id in (*self.files, *self.sets) if not self._is_output(id) and self._format(id).name]
        self.laid_out = list(map(self._with_layout, declared_record_sets(document, distribution.ids, table_ids)))
        self.nodes = {node_id(node): node for node in nodes(document, "recordSet")}
        self.owners = {field.id: (r, field) for r in self.laid_out for field in r.all_fields}

    def record_sets(self) -> tuple[RecordSet, ...]:
        return tuple(map(self._completed, self.laid_out))

    def _with_layout(self, record_set: RecordSet) -> RecordSet:
        """With the header of each field, and its table files if it is just their columns."""
        origin, fields = self._table_origin(record_set), record_set.fields
        paths, options = self._paths(origin), self._options(origin)
        headers = [_header(field) if record_set.data is None else field.name for field in fields]
        is_plain = None not in headers and len(set(headers)) == len(headers)
        is_inline = record_set.data is not None and not any(field.source for field in record_set.all_fields)
        if self._is_built(record_set.name) or (self.build_info and is_inline) or not fields:
            is_extracted = False
        elif is_plain and paths:
            has_lists = any(field.depth for field in fields) and not self._format(origin).columnar
            is_extracted = has_lists or self._format(origin).nested  # it may have lists where a field has none
        else:
            paths, headers, is_extracted = (), [field.name for field in fields], True
        if (
            record_set.name in self.recorded_tables
        ):  # a field is also a column where it is nested, or is taken from the paths
            headers = [header or field.name for field, header in zip(fields, headers, strict=True)]
        return replace(
            record_set,
            fields=tuple(replace(field, header=header) for field, header in zip(fields, headers, strict=True)),
            paths=paths,
            options={} if is_extracted else options,
            is_extracted=is_extracted,
        )

    def _completed(self, record_set: RecordSet) -> RecordSet:
        recorded = self.recorded_tables.get(record_set.name)
        fields = tuple(replace(field, references=self._link(field, recorded)) for field in record_set.fields)
        inline = None
        if record_set.data is not None and not record_set.is_extracted:
            inline = tuple({field.name: row.get(field.id) for field in fields} for row in record_set.data)
        declared = replace(
            record_set,
            fields=fields,
            key=self._key(record_set),
            splits=Splits(by=self._split_column(record_set)),
            inline=inline,
            needs=tuple(sorted(self._needs(record_set, set()))),
        )
        return _as_built(declared, recorded) if recorded else declared

    def _key(self, record_set: RecordSet) -> tuple[str, ...]:
        headers = {field.id: field.header for field in record_set.fields}
        ids = map(node_id, as_list(get(self.nodes[record_set.name], "key")))
        key = tuple(headers.get(id) or headers.get(f"{record_set.name}/{id}") or "" for id in ids)
        return key if all(key) else ()

    def _split_column(self, record_set: RecordSet) -> str | None:
        by = next((field.header for field in record_set.fields if self._names_splits(field)), None)
        if by or not record_set.is_extracted or self._lists_splits(record_set):
            return by
        return next((field.header for field in record_set.fields if field.name == "split" and not field.shape), None)

    def _is_output(self, id: str) -> bool:
        return self.build_info is not None and id in self.files and self.files[id].path in self.build_info.outputs

    def _is_built(self, record_set: str) -> bool:
        """Whether `build` made it of a table or a set of files, which are then read as their source says."""
        of_files = any(s.name == record_set and s.count is not None for s in self.sets.values())
        return of_files or record_set in self.recorded_tables

    def _table_origin(self, record_set: RecordSet) -> str | None:
        """The one file or file set that the record set takes columns from, if there is just one."""
        sources = [f.source for f in record_set.all_fields if f.source and f.source.origin and not f.source.is_guessed]
        origins = {source.origin for source in sources}
        has_columns = any(source.extract and source.extract.kind == COLUMN for source in sources)
        return origins.pop() if len(origins) == 1 and has_columns else None

    def _format(self, origin: str | None) -> Format:
        file, file_set = self.files.get(origin or ""), self.sets.get(origin or "")
        if file:
            return format_named(declared_format(file.path or file.url, file.formats))
        name = declared_format(next(iter(file_set.includes), ""), file_set.formats) if file_set else None
        return format_named(name)

    def _paths(self, origin: str | None) -> tuple[str, ...]:
        file, file_set = self.files.get(origin or ""), self.sets.get(origin or "")
        if not (self._format(origin).mlcroissant and self._format(origin).always_a_table):
            return ()
        if file_set and not file_set.in_archive:
            return tuple(members_among(file_set, [path for path in self.store.files if path != self.file]))
        return (file.path,) if file and file.path else ()

    def _options(self, origin: str | None) -> Json:
        return (
            {"format": self._format(origin).name, "nan_is_missing": True}
            if self._format(origin).columnar
            else {"quoting": EITHER_QUOTING}
        )

    def _referenced(self, field: Field) -> tuple[RecordSet, Field] | None:
        return self.owners.get(field.joins_on.field) if field.joins_on else None

    def _link(self, field: Field, recorded: TableInfo | None) -> Link | None:
        if recorded and (stated := recorded.references.get(field.header or "")):
            return Link.parse(stated)
        if not (referenced := self._referenced(field)):
            return None
        parent, column = referenced
        is_enumeration = self._lists_splits(parent) or text(self.nodes[parent.name], "about")
        return Link(parent.name, column.header) if column.header and not (recorded and is_enumeration) else None

    def _names_splits(self, field: Field) -> bool:
        referenced = self._referenced(field)
        return referenced is not None and self._lists_splits(referenced[0])

    def _lists_splits(self, record_set: RecordSet) -> bool:
        node = self.nodes[record_set.name]
        kinds = [kind for holder in (node, *nodes(node, "field")) for kind in texts(holder, "dataType")]
        return "Split" in map(short_type, texts(node, "dataType")) or (
            record_set.data is not None and not _SPLIT_TYPES.isdisjoint(map(short_type, kinds))
        )

    def _needs(self, record_set: RecordSet, seen: set[str]) -> set[str]:
        seen.add(record_set.name)
        pending = [s.origin or s.field for field in record_set.all_fields for s in (field.source, field.joins_on) if s]
        needs: set[str] = set()
        while pending:
            id = pending.pop()
            holder = self.files.get(id) or self.sets.get(id)
            if holder and id not in needs:
                needs.add(id)
                pending += holder.containers
            elif id in self.owners and self.owners[id][0].name not in seen:
                needs |= self._needs(self.owners[id][0], seen)
        return needs


def _as_built(record_set: RecordSet, recorded: TableInfo) -> RecordSet:
    splits = recorded.splits or SplitsInfo()
    return replace(
        record_set,
        paths=recorded.paths or record_set.paths,
        options=recorded.options,
        twin=recorded.twin,
        splits=Splits(
            by=splits.by or record_set.splits.by,
            group=splits.group,
            files=splits.files,
            names=splits.names,
            renamed=splits.renamed,
        ),
        rows=recorded.rows,
        is_twin_cast=recorded.respelt,
    )


def _header(field: Field) -> str | None:
    """The column that the field takes just as it is, in a type that a table's cells can have."""
    source = field.source
    if not source or not source.extract or source.extract.kind != COLUMN or field.data_type not in _CELL_TYPES:
        return None
    is_altered = source.transforms or source.format or source.is_guessed
    return None if is_altered or UNNAMED.fullmatch(source.extract.argument) else source.extract.argument.strip()
