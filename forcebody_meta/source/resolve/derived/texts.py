"""`derive.texts`: the text of small files, as columns."""

import pyarrow as pa

from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.core.findings import Finding
from forcebody_meta.source.specs import DeriveSpec

from .rows import Files, Rows


def add_texts(rows: Rows, recipe: DeriveSpec, files: Files) -> None:
    """Each of these columns holds its file's path so far."""
    for column in recipe.texts:
        rows.add(column, [path and _text(path, files) for path in rows.column(column)], pa.string())


def _text(path: str, files: Files) -> str | None:
    content = files.store.read_metadata(path)
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError:
        fix = "Save it as UTF-8, or move its pattern from `derive.texts` to `derive.files`."
        files.log.add(Finding("unreadable-file", "It is not Unicode text.", path, fix=fix))
        return None
