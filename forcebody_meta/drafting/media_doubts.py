"""What `init` did not understand of images, sounds or videos whose rows it made from their paths."""

from collections.abc import Iterator

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import listing
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries

from .derived_entries import medium_of
from .layouts.pairing import are_named_as_versions

_MOST_VERSIONS = 8


def media_doubts(contents: Contents, document: Json) -> Iterator[str]:
    """Each completes "Not understood: "."""
    release, entries = contents.release, document["tables"]
    media = [s for s in release.file_sets if any(map(medium_of, contents.members[s.id][:1]))]
    tied = dict.fromkeys(s.row.table for s in media if s.row)
    of_paths = [name for name in tied if list(entries[name].get("derive", ())) == ["files"]]
    for name in of_paths:
        table = contents.tables[name]
        labels = queries.counts(table, "label", _MOST_VERSIONS) if "label" in table.flat else None
        if labels and are_named_as_versions(list(map(str, labels))):
            yield (
                f"whether the folders {listing(sorted(map(str, labels)), 2)} are classes, as drafted, or versions "
                "of the same items. For versions, give each its own pattern under `derive.files`."
            )
    for name, entry in entries.items():
        is_classed = "derive" in entry and (name in tied or "texts" in entry["derive"])
        if is_classed and {"label", "folder", "folder_2"} & set(contents.tables[name].names) == {"folder", "folder_2"}:
            yield f"which level of folders, if any, is the class in `{name}`. Rename its column to `label`."
    related = {s.row.table for s in release.file_sets if s.row}
    for record_set in release.record_sets:
        for link in filter(None, (field.references for field in record_set.fields)):
            related |= {record_set.name, link.table}
    if of_paths and (apart := [f"`{name}`" for name in entries if name not in related]):
        yield (
            f"how {listing(apart, 3)} and the files of `{of_paths[0]}` belong together. "
            "If a column names them, give it `references`."
        )
