"""Any Croissant 1.0 or 1.1 document, ours or not, to a Release. Malformed parts are left for the rules to report."""

import re
from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import EXTENSION, Field, Json, Link, RecordSet, Release, Splits, plain_text
from forcebody_meta.core.reading import EITHER_QUOTING
from forcebody_meta.core.recipe import FieldRecipe
from forcebody_meta.core.text import as_list
from forcebody_meta.croissant.extraction.frames import UNNAMED
from forcebody_meta.formats.registry import declared_format
from forcebody_meta.storage.base import Store

from .distribution import Distribution, members_among
from .extension import extension_of
from .jsonld import all_fields, get, node_id, nodes, short_type, target, text, texts
from .recipes import declared_shape, read_recipes, short_name

_TYPES = {"Text": "text", "URL": "text", "Boolean": "boolean", "Date": "date", "DateTime": "datetime"}
_READ_AS_THEY_ARE = ("csv", "tsv", "parquet")  # JSON may have lists where a field declares single values
_SPLIT_TYPES = {"Split", "Q3985153"}


def read_release(document: Json, store: Store, file: str) -> Release:
    extension = extension_of(document, file)
    distribution = Distribution(document, extension, store, file)
    files, sets = distribution.files, distribution.sets
    reader = _RecordSetReader(document, extension, distribution, store, file)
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
        reader.recipes,
        tuple(distribution.notes),
    )


class _RecordSetReader:
    def __init__(self, document: Json, extension: Json, distribution: Distribution, store: Store, file: str) -> None:
        self.extension, self.files, self.sets = extension, distribution.files, distribution.sets
        self.store, self.file = store, file
        self.owners = {node_id(f): (r, f) for r in nodes(document, "recordSet") for f in all_fields(r)}
        with_records = [id for id in (*self.files, *self.sets) if self._format(id) and not self._is_output(id)]
        self.recipes = read_recipes(document, distribution.ids, with_records)
        self._layouts: dict[int, tuple[tuple[str, ...], list[str | None], bool]] = {}

    def record_set(self, node: Json) -> RecordSet:
        name = node_id(node)
        own = self.extension.get("tables", {}).get(name, {})
        paths, headers, is_extracted = self._layout(node)
        fields = tuple(
            self._field(node, n, header, own) for n, header in zip(nodes(node, "field"), headers, strict=True)
        )
        if is_extracted:
            fields = tuple(map(_as_extracted, fields, self.recipes[name].fields))
        inline = None
        if get(node, "data") is not None and not is_extracted:
            inline = tuple({f.name: row.get(f.id) for f in fields} for row in nodes(node, "data"))
        key = [_by_id(fields, node_id(part), name) for part in as_list(get(node, "key"))]
        splits = own.get("splits", {})
        by = next((f.header for f, n in zip(fields, nodes(node, "field"), strict=True) if self._names_splits(n)), None)
        if is_extracted and not by and not self._lists_splits(node):
            by = next((field.header for field in fields if field.name == "split" and not field.shape), None)
        options = {"types": "exact"} if is_extracted else self._options(self._table_origin(node))
        return RecordSet(
            name,
            fields,
            plain_text(get(node, "description")),
            tuple(map(str, own["paths"])) if "paths" in own else paths,
            dict(own.get("options", options if not own else {})),
            own.get("twin"),
            tuple(f.header for f in key if f and f.header) if all(f and f.header for f in key) else (),
            Splits(
                splits.get("by", by), splits.get("group"), dict(splits.get("files", {})), tuple(splits.get("names", ()))
            ),
            int(own["rows"]) if "rows" in own else None,
            inline,
            tuple(sorted(self._needs(node, set()))),
            is_extracted=is_extracted,
            is_twin_respelt=bool(own.get("respelt")),
        )

    def _layout(self, node: Json) -> tuple[tuple[str, ...], list[str | None], bool]:
        """Its table files if it is just their columns, the header of each field, and whether it is extracted."""
        if id(node) not in self._layouts:
            origin, fields, name = self._table_origin(node), nodes(node, "field"), node_id(node)
            headers = [self._header(node, field, origin) for field in fields]
            is_plain = None not in headers and len(set(headers)) == len(headers)
            recipe = self.recipes[name]
            is_inline = recipe.data is not None and not any(field.source for field in recipe.all_fields)
            if (
                self._is_built(name)
                or (self.extension and is_inline)
                or len(recipe.fields) != len(fields)
                or not fields
            ):
                self._layouts[id(node)] = self._paths(origin), headers, False
            elif is_plain and (paths := self._paths(origin)):
                has_lists = any(field.depth for field in recipe.fields) and self._format(origin) != "parquet"
                self._layouts[id(node)] = paths, headers, has_lists or self._format(origin) not in _READ_AS_THEY_ARE
            else:
                self._layouts[id(node)] = (), [field.name for field in recipe.fields], True
        return self._layouts[id(node)]

    def _is_output(self, id: str) -> bool:
        return id in self.files and self.files[id].path in as_list(self.extension.get("outputs"))

    def _is_built(self, record_set: str) -> bool:
        """Whether `build` made it of a table or a set of files, which are then read as their source says."""
        of_files = any(s.name == record_set and s.count is not None for s in self.sets.values())
        return of_files or record_set in self.extension.get("tables", {})

    def _table_origin(self, node: Json) -> str | None:
        """The one file or file set that the record set takes columns from, if there is just one."""
        sources = [get(field, "source") for field in all_fields(node)]
        origins = {target(source) for source in sources if source and target(source) not in self.owners}
        has_columns = any(get(get(source, "extract"), "column") for source in sources)
        return origins.pop() if len(origins) == 1 and has_columns else None

    def _format(self, origin: str | None) -> str | None:
        file, file_set = self.files.get(origin or ""), self.sets.get(origin or "")
        if file:
            return declared_format(file.path or file.url, file.formats)
        return declared_format(next(iter(file_set.includes), ""), file_set.formats) if file_set else None

    def _paths(self, origin: str | None) -> tuple[str, ...]:
        file, file_set = self.files.get(origin or ""), self.sets.get(origin or "")
        if self._format(origin) not in (*_READ_AS_THEY_ARE, "jsonl"):
            return ()
        if file_set and not file_set.in_archive:
            return tuple(members_among(file_set, [path for path in self.store.files if path != self.file]))
        return (file.path,) if file and file.path else ()

    def _options(self, origin: str | None) -> Json:
        return {"format": "parquet"} if self._format(origin) == "parquet" else {"quoting": EITHER_QUOTING}

    def _header(self, record_set: Json, field: Json, origin: str | None) -> str | None:
        if get(record_set, "data") is not None:
            return short_name(field, node_id(record_set))
        source = get(field, "source")
        column = text(get(source, "extract"), "column")
        is_plain = column and target(source) == origin and not get(source, "transform") and not get(source, "format")
        return column.strip() if is_plain and _dtype(field) and not UNNAMED.fullmatch(column) else None

    def _field(self, record_set: Json, node: Json, header: str | None, own: Json) -> Field:
        name = short_name(node, node_id(record_set))
        # In our own tables, a field is also a column where it is nested, or is taken from the files' paths.
        header = header or (name if own else None)
        references = own.get("references", {}).get(header)
        link = Link.parse(references) if references else None
        parent = self.owners.get(target(get(node, "references")))
        if parent and not link and not (own and (self._names_splits(node) or text(parent[0], "about"))):
            beside = zip(nodes(parent[0], "field"), self._layout(parent[0])[1], strict=True)
            column = next((header for field, header in beside if field is parent[1]), None)
            link = Link(node_id(parent[0]), column) if column else None
        return replace(_described(node, name), header=header, references=link)

    def _names_splits(self, field: Json) -> bool:
        parent = self.owners.get(target(get(field, "references")))
        return parent is not None and self._lists_splits(parent[0])

    def _lists_splits(self, record_set: Json) -> bool:
        kinds = [kind for node in (record_set, *nodes(record_set, "field")) for kind in texts(node, "dataType")]
        is_inline = get(record_set, "data") is not None
        return "Split" in map(short_type, texts(record_set, "dataType")) or (
            is_inline and not _SPLIT_TYPES.isdisjoint(map(short_type, kinds))
        )

    def _needs(self, node: Json, seen: set[str]) -> set[str]:
        seen.add(node_id(node))
        pending = [target(get(f, term)) for f in all_fields(node) for term in ("source", "references") if get(f, term)]
        pending += [field.source.origin for field in self.recipes[node_id(node)].all_fields if field.source]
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


def _as_extracted(field: Field, recipe: FieldRecipe) -> Field:
    return replace(field, name=recipe.name, dtype="struct" if recipe.parts else recipe.type, id=recipe.id, parts=())


def _described(node: Json, name: str) -> Field:
    parts = tuple(_described(part, f"{name}.{short_name(part, node_id(node))}") for part in nodes(node, "subField"))
    return Field(
        name,
        "struct" if parts else _dtype(node),
        declared_shape(node),
        plain_text(get(node, "description")),
        text(node, "unitText"),
        id=node_id(node),
        parts=parts,
    )


def _by_id(fields: tuple[Field, ...], id: str, record_set: str) -> Field | None:
    return next((field for field in fields if field.id in (id, f"{record_set}/{id}")), None)


def _dtype(field: Any) -> str:
    for name in map(short_type, texts(field, "dataType")):
        if name in _TYPES:
            return _TYPES[name]
        if re.fullmatch(r"Integer|U?Int\d+|Float(64)?", name):
            return "float" if name.startswith("Float") else "integer"
    return ""
