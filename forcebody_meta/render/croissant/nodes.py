"""The nodes of croissant.json that depend on no other: files, fields, record sets and splits."""

import re
from typing import Any

from forcebody_meta.core.model import Field, FileObject, FileSet, Json, RecordSet
from forcebody_meta.core.text import as_list, without_empty
from forcebody_meta.core.vocabulary import CROISSANT_TYPES, split_role
from forcebody_meta.data.objects import is_box
from forcebody_meta.data.tables.columns import Column
from forcebody_meta.formats.registry import MLCROISSANT_READS
from forcebody_meta.storage.paths import included

_SPLIT_URLS = {"train": "cr:TrainingSplit", "validation": "cr:ValidationSplit", "test": "cr:TestSplit"}


def one_or_list(values: tuple[str, ...]) -> str | list[str]:
    return values[0] if len(values) == 1 else list(values)


def file_object_node(file: FileObject) -> Json:
    return without_empty(
        {
            "@type": "cr:FileObject",
            "@id": file.id,
            "name": file.path,
            "description": file.description,
            "contentUrl": file.url,
            "contentSize": f"{file.size} B",
            "encodingFormat": one_or_list(file.formats),
            "sha256": file.sha256,
        }
    )


def field_node(id: str, name: str, description: str, data_type: str | list[str]) -> Json:
    return without_empty(
        {"@type": "cr:Field", "@id": id, "name": name, "description": description, "dataType": data_type}
    )


def column_node(field: Field, column: Column, source: Json, keys: tuple[str, ...] = ()) -> Json:
    """`column` is the form in which mlcroissant gets the field, and `keys` lead to it within its table column."""
    node = field_node(field.id, column.key or field.name, field.description, CROISSANT_TYPES.get(column.type, ""))
    if is_box(column):  # mlcroissant goes by the first type, and cannot parse a box that comes from Parquet
        node["dataType"] = [node["dataType"], "cr:BoundingBox"]
    if field.role == "label" and "dataType" in node and not column.parts:
        node["dataType"] = [*as_list(node["dataType"]), "cr:Label"]
    if column.depth:
        shape = field.shape if field.shape and len(field.shape) == column.depth else ("*",) * column.depth
        node |= {"isArray": True, "arrayShape": ",".join(size if size.isdigit() else "-1" for size in shape)}
    node |= without_empty({"unitText": field.unit})
    if not column.parts:
        # mlcroissant applies each step to the items of a list, and a whole path to nothing but a struct.
        steps = [{"jsonPath": _json_path(key)} for key in keys]
        return node | {"source": source | without_empty({"transform": steps[0] if len(steps) == 1 else steps})}
    described = {part.name: part for part in field.parts}  # a map has none, and reaches it as `key` and `value`
    parts = [(described.get(part.name) or Field(part.name, id=f"{field.id}/{part.key}"), part) for part in column.parts]
    return node | {"subField": [column_node(subfield, part, source, (*keys, part.key)) for subfield, part in parts]}


def _json_path(key: str) -> str:
    is_bare = re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", key) and key != "where"
    return f"$.{key}" if is_bare else "$['" + key.replace("'", "\\'") + "']"


def record_set_node(id: str, description: str, key: list[str], fields: list[Json]) -> Json:
    keys = [{"@id": part} for part in key]
    node = {"@type": "cr:RecordSet", "@id": id, "name": id, "description": description}
    return without_empty(node | {"key": keys[0] if len(keys) == 1 else keys, "field": fields})


def splits_node(id: str, table: RecordSet) -> Json:
    fields = [
        field_node(f"{id}/name", "name", "The name of the split.", "sc:Text"),
        field_node(f"{id}/url", "url", "Its role.", "sc:URL"),
    ]
    rows = [
        {f"{id}/name": n, f"{id}/url": _SPLIT_URLS.get(split_role(n) or "", "cr:Split")} for n in table.splits.names
    ]
    return record_set_node(id, f"The splits of `{table.name}`.", [f"{id}/name"], fields) | {
        "dataType": "cr:Split",
        "data": rows,
    }


def files_record_set(file_set: FileSet, paths: list[str]) -> Json:
    """Never joined with a table: mlcroissant would read every file into memory for that."""

    def field(name: str, description: str, part: str, data_type: Any = "sc:Text", regex: str | None = None) -> Json:
        origin = {"fileSet": {"@id": file_set.id}, "extract": {"fileProperty": part}}
        origin |= {"transform": {"regex": regex}} if regex else {}
        return field_node(f"{file_set.name}/{name}", name, description, data_type) | {"source": origin}

    content_type = MLCROISSANT_READS.get(file_set.formats[0], "sc:Text")
    as_bytes = "The file's bytes. They are declared as text only so that mlcroissant hands them over unchanged."
    fields = [
        field("path", "The file's path in the release.", "fullpath"),
        field(
            "id",
            "The file's name without its extension.",
            "fullpath",
            regex=_id_regex(file_set.includes, [] if file_set.archives else paths),
        ),
        field(
            "content", "The content." if file_set.formats[0] in MLCROISSANT_READS else as_bytes, "content", content_type
        ),
    ]
    if file_set.labels:
        fields.append(
            field("label", "The name of its folder.", "fullpath", ["sc:Text", "cr:Label"], r"(?:.*/)?(.*)/.*")
        )
    return record_set_node(file_set.name, file_set.description, [f"{file_set.name}/path"], fields)


def _id_regex(includes: tuple[str, ...], paths: list[str]) -> str:
    """Where it can be, in the plain form that mlcroissant turns back into a pattern to serve `filters=`."""
    plain = re.fullmatch(r"([\w./*-]+/)\*((?:\.\w+)+)", includes[0]) if len(includes) == 1 else None
    if plain and {path.count("/") for path in included(includes, paths)} == {includes[0].count("/")}:
        folders, extension = (part.replace(".", r"\.").replace("*", ".*") for part in plain.groups())
        return f"{folders}(.*){extension}"
    return r"(?:.*/)?([^/]+?)(?:\.[^./]*)?$"
