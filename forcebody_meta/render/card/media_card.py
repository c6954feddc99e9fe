"""What the card says of recordings and media: how to load one, and the list of classes."""

from collections import Counter
from collections.abc import Mapping
from operator import itemgetter

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import markdown_table
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.source.resolve.release import Resolved

from .data_files import Config
from .front_matter import main_table
from .media import class_column, classes


def media_values(resolved: Resolved, configs: Mapping[str, Config]) -> Json:
    has_media_config = any("metadata_filenames" in (config.settings or {}) for config in configs.values())
    return {"recording": _recording(resolved), "has_media_config": has_media_config, "classes": _classes(resolved)}


def _recording(resolved: Resolved) -> Json | None:
    """A record set and an array that its first record has, for a quick start that needs no format's library."""
    contents, main = resolved.contents, main_table(resolved)
    sets = sorted(resolved.release.array_sets, key=lambda s: not (main and s.row and s.row.table == main.name))
    for file_set in sets:
        first = contents.members[file_set.id][0]
        layout, format = contents.facts[first].layout, format_for(first, file_set.format)
        arrays = [(len(shape), name) for name, _, shape in layout.fields() if shape] if layout else []
        is_tied = file_set.row and file_set.count == contents.tables[file_set.row.table].rows
        if format and arrays and not format.numpy:
            name = format.main if format.main in (own for _, own in arrays) else max(arrays, key=itemgetter(0))[1]
            is_everywhere = any(f.name == name and not f.optional for f in file_set.fields)
            owner = file_set.row.table if file_set.row and is_tied and is_everywhere else file_set.name
            return {"owner": owner, "field": f"{file_set.name}.{name}", "extra": format.extra}
    return None


def _classes(resolved: Resolved) -> list[Json]:
    contents, found = resolved.contents, {}
    for record_set in resolved.release.record_sets:
        if column := class_column(record_set):
            found[f"{record_set.name}.{column}"] = classes(contents.tables[record_set.name], column)
    for file_set in (s for s in resolved.release.file_sets if s.labels):
        folders = Counter(path.rpartition("/")[0].rpartition("/")[2] for path in contents.members[file_set.id])
        found[f"{file_set.name}.label"] = dict(sorted(folders.items()))
    rows = {name: [[_as_code(label), f"{n:,}"] for label, n in counts.items()] for name, counts in found.items()}
    return [
        {"name": name, "count": len(own), "table": markdown_table(["Class", "Records"], own)}
        for name, own in rows.items()
        if len(own) > 1
    ]


def _as_code(value: object) -> str:
    return "`" + "".join(c if c.isprintable() and c != "`" else " " for c in str(value)) + "`"
