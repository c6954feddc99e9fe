"""croissant.json, as plain dicts, in the forms that mlcroissant is known to load."""

import glob
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import EXTENSION, Field, Json, Link, RecordSet, Release
from forcebody_meta.core.text import claim, without_empty
from forcebody_meta.core.vocabulary import NO_DIGEST, STANDARD_CONTEXT
from forcebody_meta.croissant.variables import variables
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.mlcroissant_forms import loadable, mlcroissant_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import media_type
from forcebody_meta.source.resolve.about import Hosting
from forcebody_meta.source.resolve.release import REPOSITORY_ID
from forcebody_meta.source.specs import SourceSpec
from forcebody_meta.storage.paths import includes_for, suffix

from .enumerations import enumeration
from .extension import build_info_of
from .nodes import column_node, file_object_node, files_record_set, one_or_list, record_set_node, splits_node
from .statistics import add_statistics

CONTEXT: Json = {**STANDARD_CONTEXT, EXTENSION: {"@id": "urn:forcebody-meta:release", "@type": "@json"}}


def render_croissant(
    release: Release, tables: Mapping[str, Table], hosting: Hosting, spec: SourceSpec, paths: list[str]
) -> bytes:
    release = replace(release, about=release.about | without_empty({"variableMeasured": variables(release)}))
    document = _Writer(release, tables, hosting, spec.croissant, paths).document()
    if spec.outputs.statistics:
        add_statistics(document, release, tables)
    return (json.dumps(merged(document, spec.croissant), indent=2, ensure_ascii=False) + "\n").encode()


def merged(base: Any, overlay: Any) -> Any:
    """Mappings merge by key, and lists of nodes by `@id`. Anything else is replaced."""
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: merged(base.get(key), value) for key, value in overlay.items()}
    if _is_node_list(base) and _is_node_list(overlay):
        by_id = {node["@id"]: node for node in base}
        return list((by_id | {node["@id"]: merged(by_id.get(node["@id"]), node) for node in overlay}).values())
    return overlay


def _is_node_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(n, dict) and isinstance(n.get("@id"), str) for n in value)


class _Writer:
    def __init__(
        self, release: Release, tables: Mapping[str, Table], hosting: Hosting, overlay: Json, paths: list[str]
    ) -> None:
        self.release, self.tables, self.hosting, self.paths = release, tables, hosting, paths
        self.ids = {file.path: file.id for file in release.files}
        self.taken = {*self.ids.values(), *release.tables, *(x for s in release.file_sets for x in (s.id, s.name))}
        self.joins: dict[str, set[str]] = {name: set() for name in release.tables}
        self.shards: list[Json] = []
        self.members: list[Json] = []  # of archives, where they are tables
        self.columns = {
            name: mlcroissant_table(table).columns for name, table in tables.items()
        }  # as mlcroissant gets them
        declared = [
            n for n in overlay.get("distribution", []) if isinstance(n, dict) and n.get("encodingFormat") == "git+https"
        ]
        self.repository = declared[0].get("@id", REPOSITORY_ID) if declared else REPOSITORY_ID

    def document(self) -> Json:
        record_sets = [node for table in self.release.record_sets for node in self._table(table)]
        record_sets += [
            files_record_set(file_set, self.paths) for file_set in self.release.file_sets if file_set.has_records
        ]
        sets = [
            self._file_set(s.id, s.description, s.formats, s.includes, s.size) | self._inside(s.archives)
            for s in self.release.file_sets
        ]
        sets += [*self.shards, *self.members]
        repository = {
            "@type": "cr:FileObject",
            "@id": self.repository,
            "name": self.repository,
            "description": "The repository. It has no digest of its own; MD5SUMS.txt covers its files.",
            "contentUrl": self.hosting.repository,
            "encodingFormat": "git+https",
            "sha256": NO_DIGEST,
        }
        containers = [repository] if sets and self.hosting.repository else []
        return {
            "@context": CONTEXT,
            "@type": "sc:Dataset",
            **self.release.about,
            "distribution": [*containers, *map(file_object_node, self.release.files), *sets],
            "recordSet": record_sets,
            EXTENSION: build_info_of(self.release).to_json(),
        }

    def _file_set(
        self, id: str, description: str, formats: tuple[str, ...], includes: tuple[str, ...], size: int | None
    ) -> Json:
        return without_empty(
            {
                "@type": "cr:FileSet",
                "@id": id,
                "name": id,
                "description": description,
                "containedIn": self.hosting.repository and {"@id": self.repository},
                "contentSize": size and f"{size} B",
                "encodingFormat": one_or_list(formats),
                "includes": one_or_list(includes),
            }
        )

    def _inside(self, archives: Iterable[str]) -> Json:
        links = [{"@id": self.ids[archive]} for archive in archives]
        return {"containedIn": links[0] if len(links) == 1 else links} if links else {}

    def _in_archives(self, table: RecordSet) -> Json:
        """Lists a table's members, and returns what its fields take their values from."""
        archives = {path: next(a for a in self.ids if a and path.startswith(f"{a}/")) for path in table.paths}
        names = list(dict.fromkeys(path[len(archive) + 1 :] for path, archive in archives.items()))
        id, formats = claim(f"{table.name}-members", self.taken), (media_type(table.paths[0]),)
        if len(archives) == 1:
            node = {
                "@type": "cr:FileObject",
                "@id": id,
                "name": id,
                "contentUrl": names[0],
                "encodingFormat": formats[0],
            }
        else:
            node = self._file_set(id, "", formats, tuple(map(glob.escape, names)), None)
        self.members.append(node | self._inside(dict.fromkeys(archives.values())))
        return {"fileObject" if len(archives) == 1 else "fileSet": {"@id": id}}

    def _table(self, table: RecordSet) -> list[Json]:
        inside = None if table.paths[0] in self.ids else self._in_archives(table)
        if inside and not table.twin:
            origin = inside
        elif table.twin or len(table.paths) == 1:
            origin = {"fileObject": {"@id": self.ids[table.twin or table.paths[0]]}}
        else:
            folder = "/".join(_common_folders(table.paths))
            pattern = f"{glob.escape(folder)}/**/*{suffix(table.paths[0])}".lstrip("/")
            includes = includes_for([pattern], list(table.paths), self.paths)
            formats = next(file.formats for file in self.release.files if file.path == table.paths[0])
            self.shards.append(self._file_set(claim(f"{table.name}-shards", self.taken), "", formats, includes, None))
            origin = {"fileSet": {"@id": self.shards[-1]["@id"]}}
        fields = {field.name: self._field(table, field, origin) for field in table.fields}
        nodes = [
            record_set_node(
                table.name, table.description, [fields[name]["@id"] for name in table.key], [*fields.values()]
            )
        ]
        by = table.splits.by
        if by and table.splits.names and self.tables[table.name].columns[by].type == "text":
            nodes.append(splits_node(claim(f"{table.name}_splits", self.taken), table))
            # mlcroissant would read every shard into memory for the join.
            if "references" not in fields[by] and "fileObject" in origin:
                fields[by]["references"] = {"field": {"@id": f"{nodes[-1]['@id']}/name"}}
        for field in (field for field in table.fields if field.values):
            nodes += self._enumeration(table, field, fields[field.name], "fileObject" in origin)
        return nodes

    def _enumeration(self, table: RecordSet, field: Field, node: Json, is_one_file: bool) -> list[Json]:
        """The field's node gets a reference to it, where mlcroissant's join is known to bear one."""
        column, rows = self.columns[table.name][field.name], self.tables[table.name]
        if column.depth or column.type != rows.columns[field.name].type:
            return []
        listed = enumeration(table, field, column.type, self.taken)
        is_joinable = is_one_file and column.type in ("text", "integer") and queries.present(rows, field.name) > 0
        if listed and is_joinable and "references" not in node:
            node["references"] = {"field": listed["key"]}
        return [listed] if listed else []

    def _field(self, table: RecordSet, field: Field, origin: Json) -> Json:
        regex = None if table.twin else self.tables[table.name].path_regexes.get(field.name)
        from_path = {"extract": {"fileProperty": "fullpath"}, "transform": {"regex": regex}}
        source = origin | (from_path if regex else {"extract": {"column": field.name}})
        column = self.columns[table.name][field.name]
        node = column_node(field, loadable(column) or column, source)
        if field.references and "fileObject" in origin and self._can_join(table, field, field.references):
            parent = self.release.tables[field.references.table]
            node["references"] = {
                "field": {"@id": next(f.id for f in parent.fields if f.name == field.references.column)}
            }
            self.joins[table.name].add(parent.name)
        return node

    def _can_join(self, table: RecordSet, field: Field, link: Link) -> bool:
        """mlcroissant joins on every reference and crashes on the others, which the extension still records."""
        child, parent = self.columns[table.name][field.name], self.columns[link.table][link.column]
        reached, pending = set(), [link.table]
        while pending:
            reached.add(name := pending.pop())
            pending += self.joins[name] - reached
        is_filled = queries.present(self.tables[table.name], field.name) > 0 and self.tables[link.table].rows > 0
        return (
            child.type == parent.type and child.type in ("text", "integer") and is_filled and table.name not in reached
        )


def _common_folders(paths: tuple[str, ...]) -> list[str]:
    folders = []
    for names in zip(*(path.split("/")[:-1] for path in paths), strict=False):
        if len(set(names)) > 1:
            break
        folders.append(names[0])
    return folders
