"""The record sets of a Croissant document as recipes. What people write in place of the spec's forms is taken too."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.recipe import (
    COLUMN,
    FILE_PROPERTY,
    JSON_PATH,
    REGEX,
    SEPARATOR,
    FieldRecipe,
    Recipe,
    Source,
    Step,
)
from forcebody_meta.core.text import as_list, claim, slug

from .jsonld import all_fields, get, node_id, nodes, short_type, target, text, texts

_TYPES = {
    **dict.fromkeys(("text", "string", "url"), "text"),
    **dict.fromkeys(("number", "double", "boundingbox"), "float"),
    **dict.fromkeys(("audioobject", "videoobject", "mediaobject"), "binary"),
    **{name: name for name in ("boolean", "date", "datetime", "time")},
    "imageobject": "image",
}
_TRANSFORMS = {"regex": REGEX, "separator": SEPARATOR, "delimiter": SEPARATOR, "jsonPath": JSON_PATH}
_TRANSFORMS |= {"jsonQuery": JSON_PATH}
_FILE_PROPERTIES = {name.lower(): name for name in ("fullpath", "filename", "content", "lines", "lineNumbers")}
_FILE_PROPERTIES |= {"filepath": "fullpath"}
_CONTENT = Step(FILE_PROPERTY, "content")
_MOST_DIMENSIONS = 32


def read_recipes(document: Json, holders: Mapping[str, str], with_records: Sequence[str]) -> dict[str, Recipe]:
    """`holders` has the id of each file and file set under its id and its name. Those `with_records` can be tables."""
    record_sets = nodes(document, "recordSet")
    reader = _Reader(holders, {node_id(field) for record_set in record_sets for field in all_fields(record_set)})
    return {node_id(node): reader.recipe(node, with_records) for node in record_sets}


def field_type(node: Json) -> str:
    names = [short_type(node_id(kind)).lower() for kind in as_list(get(node, "dataType"))]
    numbers = [
        "float" if name[0] == "f" else "integer" for name in names if re.fullmatch(r"integer|u?int\d*|float\d*", name)
    ]
    return next((_TYPES[name] for name in names if name in _TYPES), numbers[0] if numbers else "")


def declared_shape(node: Json) -> tuple[str, ...]:
    is_box = "BoundingBox" in map(short_type, texts(node, "dataType"))
    is_array = get(node, "isArray") in (True, "true") or get(node, "repeated") in (True, "true")
    sizes = re.findall(r"-?[0-9]+", str(get(node, "arrayShape") or ""))[:_MOST_DIMENSIONS] or ["-1"] * is_array
    return (*(size if size.isdigit() else "*" for size in sizes), *(["4"] if is_box else []))


def short_name(field: Json, parent: str) -> str:
    return (plain_text(get(field, "name")) or node_id(field)).removeprefix(f"{parent}/")


class _Reader:
    def __init__(self, holders: Mapping[str, str], field_ids: set[str]) -> None:
        self.holders, self.field_ids = holders, field_ids
        self.taken: set[str] = set()  # hand-made fields without an @id often share a name

    def recipe(self, node: Json, with_records: Sequence[str]) -> Recipe:
        name = node_id(node)
        data = None if get(node, "data") is None else tuple(_inline(get(node, "data")))
        fields = self._fields(nodes(node, "field"), (name,), None)
        recipe = Recipe(name, fields, data)
        own = self._source(get(node, "source"), "") or self._source(get(node, "containedIn"), "")
        origins = {field.source.origin for field in recipe.all_fields if field.source and not field.source.field}
        if data is None and len(origins) < 2:
            origin = own.origin if own else next(iter(origins), None) or _namesake(name, with_records)
            return (
                replace(recipe, fields=tuple(_guessed(field, origin, fields) for field in fields)) if origin else recipe
            )
        return recipe

    def _fields(self, given: list[Json], parents: tuple[str, ...], above: Source | None) -> tuple[FieldRecipe, ...]:
        names: set[str] = set()
        return tuple(self._field(node, parents, above, names) for node in given)

    def _field(self, node: Json, parents: tuple[str, ...], above: Source | None, names: set[str]) -> FieldRecipe:
        name = short_name(node, parents[-1]).removeprefix(f"{parents[0]}/")
        source, references = self._source(get(node, "source"), name), self._source(get(node, "references"), name)
        if source is None and references and references.origin:
            source, references = references, None  # mlcroissant's editor wrote sources under that word
        if source is None and above and get(node, "value") is None:
            steps = (*above.transforms, Step(JSON_PATH, f"$[{json.dumps(name, ensure_ascii=False)}]"))
            source = replace(above, transforms=steps)
        parts, link = self._fields(nodes(node, "subField"), (*parents, node_id(node)), source), get(node, "parentField")
        return FieldRecipe(
            claim(node_id(node), self.taken),
            claim(name, names),
            "" if parts else field_type(node),
            len(declared_shape(node)),
            None if parts else source,
            references,
            _constant(get(node, "value"), bool(parts)),
            _with_values(parts, _constant(get(node, "value"), True)),
            (target(get(link, "source")), target(get(link, "references"))) if parts and get(link, "source") else None,
        )

    def _source(self, given: Any, name: str) -> Source | None:
        node = next(iter(as_list(given)), None)
        id = target(node) or node_id(get(node, "distribution"))
        if not id:
            return None
        transforms = nodes(node, "transform")
        steps = [
            Step(kind, text(one, key)) for one in transforms for key, kind in _TRANSFORMS.items() if text(one, key)
        ]
        pattern = next(filter(None, (text(one, "format") for one in (node, *transforms))), "")
        extract = _extract(next(iter(nodes(node, "extract")), node))
        if id not in self.holders:
            full = f"{id}/{extract.argument if extract else name}"  # where the source is a record set
            return Source(
                "", id if id in self.field_ids or full not in self.field_ids else full, None, tuple(steps), pattern
            )
        if any(get(one, "readLines") for one in transforms) and extract in (None, _CONTENT):
            extract = Step(FILE_PROPERTY, "lines")
        if extract in (None, _CONTENT) and steps and steps[0].kind == JSON_PATH:
            extract = steps.pop(0)
        return Source(self.holders[id], "", extract, tuple(steps), pattern)


def _extract(node: Any) -> Step | None:
    if wanted := text(node, "fileProperty"):
        known = _FILE_PROPERTIES.get(wanted.lower())
        return Step(FILE_PROPERTY, known) if known else Step(COLUMN, wanted)
    column = next((str(name) for name in as_list(get(node, "column")) if isinstance(name, str | int)), "")
    if text(node, "jsonPath"):
        return Step(JSON_PATH, text(node, "jsonPath"))
    return Step(COLUMN, column) if column else None


def _inline(data: Any) -> list[Json]:
    return [row for row in as_list(_constant(data, True)) if isinstance(row, dict)]


def _constant(value: Any, may_be_json_text: bool) -> Any:
    if isinstance(value, dict) and "@value" in value:
        value = value["@value"]
    if may_be_json_text and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _with_values(parts: tuple[FieldRecipe, ...], value: Any) -> tuple[FieldRecipe, ...]:
    """A structured constant gives each part its own."""
    if not isinstance(value, dict):
        return parts
    own = [value.get(part.id, value.get(part.name, part.value)) for part in parts]
    return tuple(replace(p, value=v, parts=_with_values(p.parts, v)) for p, v in zip(parts, own, strict=True))


def _namesake(record_set: str, candidates: Sequence[str]) -> str | None:
    """The one file that a record set without sources can mean."""

    def words(name: str) -> set[str]:
        fillers = {"record", "records", "recordset", "set", "file", "files", "csv", "tsv", "json", "jsonl", "parquet"}
        return set(slug(name).lower().split("_")) - fillers

    alike = [id for id in candidates if words(id) == words(record_set)]
    return alike[0] if len(alike) == 1 else candidates[0] if len(candidates) == 1 else None


def _guessed(
    field: FieldRecipe, origin: str, siblings: Sequence[FieldRecipe], keys: tuple[str, ...] = ()
) -> FieldRecipe:
    """A field without a source is looked for under its name, where its siblings are."""
    keys = (*keys, field.name)
    if field.parts:
        return replace(field, parts=tuple(_guessed(part, origin, siblings, keys) for part in field.parts))
    if field.source or field.value is not None:
        return field
    extracts = [one.source.extract for one in siblings if one.source and one.source.extract]
    if extracts and all(extract.kind == FILE_PROPERTY for extract in extracts):
        return field
    steps = tuple(Step(JSON_PATH, f"$[{json.dumps(key, ensure_ascii=False)}]") for key in keys[1:])
    return replace(field, source=Source(origin, "", Step(COLUMN, keys[0]), steps), is_guessed=True)
