"""The fields of a Croissant document's record sets. What people write in place of the spec's forms is taken too."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from forcebody_meta.core import limits
from forcebody_meta.core.data_types import DataType, croissant_data_type
from forcebody_meta.core.field_sources import COLUMN, FILE_PROPERTY, JSON_PATH, REGEX, SEPARATOR, Source, Step, key_step
from forcebody_meta.core.model import Field, Json, RecordSet, plain_text
from forcebody_meta.core.text import as_list, claim, slug

from .jsonld import all_fields, get, node_id, nodes, short_type, target, text, texts

_TRANSFORMS = {"regex": REGEX, "separator": SEPARATOR, "delimiter": SEPARATOR, "jsonPath": JSON_PATH}
_TRANSFORMS |= {"jsonQuery": JSON_PATH}
_FILE_PROPERTIES = {name.lower(): name for name in ("fullpath", "filename", "content", "lines", "lineNumbers")}
_FILE_PROPERTIES |= {"filepath": "fullpath"}
_CONTENT = Step(FILE_PROPERTY, "content")
_MOST_DIMENSIONS = 32


def declared_record_sets(document: Json, file_ids: Mapping[str, str], table_ids: Sequence[str]) -> list[RecordSet]:
    """One for each node, with its fields and inline data.

    `file_ids` has the id of each file and file set under its id and its name. Those in `table_ids` can be tables.
    """
    record_set_nodes = nodes(document, "recordSet")
    reader = _FieldReader(file_ids, {node_id(field) for node in record_set_nodes for field in all_fields(node)})
    record_sets = [reader.record_set(node, table_ids) for node in record_set_nodes]
    by_id = {field.id: field for record_set in record_sets for field in record_set.all_fields}
    return [replace(r, fields=tuple(_with_inherited_type(f, by_id) for f in r.fields)) for r in record_sets]


def _data_type(node: Json) -> DataType | None:
    """Of several, one that is no number counts first."""
    declared = (croissant_data_type(short_type(node_id(term))) for term in as_list(get(node, "dataType")))
    return min(filter(None, declared), key=lambda kind: kind.is_number, default=None)


def _shape(node: Json) -> tuple[str, ...]:
    types = list(map(short_type, texts(node, "dataType")))
    is_array = get(node, "isArray") in (True, "true") or get(node, "repeated") in (True, "true")
    sizes = re.findall(r"-?[0-9]+", str(get(node, "arrayShape") or ""))[:_MOST_DIMENSIONS]
    # Beside a type of number, `arrayShape` has counted the box's own axis.
    has_numbers = bool(sizes) and any(re.match("Float|U?Int", name) for name in types)
    is_box = "BoundingBox" in types and not has_numbers
    if is_array and not sizes:
        sizes = ["-1"]
    return (*(size if size.isdigit() else "*" for size in sizes), *(["4"] if is_box else []))


def _with_inherited_type(field: Field, by_id: Mapping[str, Field]) -> Field:
    """A field without a type that copies another field has that one's type."""
    if field.parts:
        return replace(field, parts=tuple(_with_inherited_type(part, by_id) for part in field.parts))
    copied = field
    for _ in range(limits.NESTING):  # sources may lead in a circle
        source = copied.source
        if copied.dtype or not source or source.transforms or source.field not in by_id:
            break
        copied = by_id[source.field]
    return field if copied.parts else replace(field, dtype=copied.dtype)


class _FieldReader:
    def __init__(self, file_ids: Mapping[str, str], field_ids: set[str]) -> None:
        self.file_ids, self.field_ids = file_ids, field_ids
        self.taken_ids: set[str] = set()  # hand-made fields without an @id often share a name

    def record_set(self, node: Json, table_ids: Sequence[str]) -> RecordSet:
        name = node_id(node)
        data = None if get(node, "data") is None else tuple(_inline(get(node, "data")))
        fields = self._fields(nodes(node, "field"), (name,), prefix="", inherited=None)
        record_set = RecordSet(name, fields, plain_text(get(node, "description")), data=data)
        origins = {field.source.origin for field in record_set.all_fields if field.source and not field.source.field}
        if data is not None or len(origins) > 1:
            return record_set
        shared = self._source(get(node, "source"), "") or self._source(get(node, "containedIn"), "")
        origin = shared.origin if shared else next(iter(origins), None) or _namesake(name, table_ids)
        if not origin:
            return record_set
        return replace(record_set, fields=tuple(_guessed(field, origin, fields, (field.name,)) for field in fields))

    def _fields(
        self, given: list[Json], parents: tuple[str, ...], prefix: str, inherited: Source | None
    ) -> tuple[Field, ...]:
        """`parents` are the ids of the record set and the fields above. `prefix` starts the dotted name of a part."""
        keys: set[str] = set()
        return tuple(self._field(node, parents, prefix, inherited, keys) for node in given)

    def _field(
        self, node: Json, parents: tuple[str, ...], prefix: str, inherited: Source | None, keys: set[str]
    ) -> Field:
        key = plain_text(get(node, "name")) or node_id(node)
        key = key.removeprefix(f"{parents[-1]}/").removeprefix(f"{parents[0]}/")
        source, joins_on = self._source(get(node, "source"), key), self._source(get(node, "references"), key)
        if source is None and joins_on and joins_on.origin:
            source, joins_on = joins_on, None  # mlcroissant's editor wrote sources under `references`
        if source is None and inherited and get(node, "value") is None:
            source = replace(inherited, transforms=(*inherited.transforms, key_step(key)))
        name = prefix + claim(key, keys)
        parts = self._fields(nodes(node, "subField"), (*parents, node_id(node)), f"{name}.", source)
        data_type = DataType.STRUCT if parts else _data_type(node)
        link = get(node, "parentField") if parts else None
        field = Field(
            name,
            dtype=data_type.value if data_type else "",
            shape=_shape(node),
            description=plain_text(get(node, "description")),
            unit=text(node, "unitText"),
            role="label" if "Label" in map(short_type, texts(node, "dataType")) else "",
            id=claim(node_id(node), self.taken_ids),
            parts=parts,
            source=None if parts else source,
            joins_on=joins_on,
            nests=(target(get(link, "source")), target(get(link, "references"))) if get(link, "source") else None,
        )
        return _with_constant(field, _constant(get(node, "value"), may_be_json_text=bool(parts)))

    def _source(self, given: Any, name: str) -> Source | None:
        node = next(iter(as_list(given)), None)
        id = target(node) or node_id(get(node, "distribution"))
        if not id:
            return None
        transforms = nodes(node, "transform")
        steps = [Step(kind, text(t, key)) for t in transforms for key, kind in _TRANSFORMS.items() if text(t, key)]
        pattern = next(filter(None, (text(holder, "format") for holder in (node, *transforms))), "")
        extract = _extract(next(iter(nodes(node, "extract")), node))
        if id not in self.file_ids:
            in_record_set = f"{id}/{extract.argument if extract else name}"
            names_record_set = id not in self.field_ids and in_record_set in self.field_ids
            return Source(field=in_record_set if names_record_set else id, transforms=tuple(steps), format=pattern)
        if any(get(transform, "readLines") for transform in transforms) and extract in (None, _CONTENT):
            extract = Step(FILE_PROPERTY, "lines")
        if extract in (None, _CONTENT) and steps and steps[0].kind == JSON_PATH:
            extract = steps.pop(0)
        return Source(origin=self.file_ids[id], extract=extract, transforms=tuple(steps), format=pattern)


def _extract(node: Any) -> Step | None:
    if wanted := text(node, "fileProperty"):
        known = _FILE_PROPERTIES.get(wanted.lower())
        return Step(FILE_PROPERTY, known) if known else Step(COLUMN, wanted)
    column = next((str(name) for name in as_list(get(node, "column")) if isinstance(name, str | int)), "")
    if text(node, "jsonPath"):
        return Step(JSON_PATH, text(node, "jsonPath"))
    return Step(COLUMN, column) if column else None


def _inline(data: Any) -> list[Json]:
    return [row for row in as_list(_constant(data, may_be_json_text=True)) if isinstance(row, dict)]


def _constant(value: Any, *, may_be_json_text: bool) -> Any:
    if isinstance(value, dict) and "@value" in value:
        value = value["@value"]
    if may_be_json_text and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _with_constant(field: Field, value: Any) -> Field:
    """A structured constant is shared out among the parts."""
    if not isinstance(value, dict):
        return replace(field, constant=value)
    parts = (_with_constant(p, value.get(p.id, value.get(field.key_of(p), p.constant))) for p in field.parts)
    return replace(field, constant=value, parts=tuple(parts))


def _namesake(record_set: str, candidates: Sequence[str]) -> str | None:
    """The one file that a record set without sources can mean."""

    def words(name: str) -> set[str]:
        fillers = {"record", "records", "recordset", "set", "file", "files", "csv", "tsv", "json", "jsonl", "parquet"}
        return set(slug(name).lower().split("_")) - fillers

    alike = [id for id in candidates if words(id) == words(record_set)]
    if len(alike) == 1:
        return alike[0]
    return candidates[0] if len(candidates) == 1 else None


def _guessed(field: Field, origin: str, siblings: Sequence[Field], keys: tuple[str, ...]) -> Field:
    """A field without a source is looked for under its name, where its siblings are. `keys` lead down to it."""
    if field.parts:
        parts = (_guessed(part, origin, siblings, (*keys, field.key_of(part))) for part in field.parts)
        return replace(field, parts=tuple(parts))
    if field.source or field.constant is not None:
        return field
    extracts = [sibling.source.extract for sibling in siblings if sibling.source and sibling.source.extract]
    if extracts and all(extract.kind == FILE_PROPERTY for extract in extracts):
        return field
    steps = tuple(map(key_step, keys[1:]))
    return replace(field, source=Source(origin, extract=Step(COLUMN, keys[0]), transforms=steps, is_guessed=True))
