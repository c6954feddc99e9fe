"""Fits a sample's source to the runs or episodes that were drawn, which may lack some kinds of file altogether."""

from forcebody_meta.core.model import Json
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries
from forcebody_meta.source.specs import SourceSpec

from .drawing import Drawn


def drop_what_no_row_has(spec: SourceSpec, contents: Contents, drawn: Drawn, document: Json) -> None:
    for name, recipe in ((name, table.derive) for name, table in spec.tables.items()):
        if not recipe or not (recipe.runs or recipe.episodes):
            continue
        rows, entry = contents.tables[name].where(drawn.rows[name]), document["tables"][name]
        blank = {column for column in rows.flat if not queries.present(rows, column)}
        empty = {s.name for s in contents.release.file_sets if s.row and s.row.table == name and s.row.column in blank}
        for section in ("arrays", "files"):
            for own in empty.intersection(document.get(section, ())):
                del document[section][own]
        if recipe.runs:  # such a table has only the columns that some run fills
            entry["derive"]["runs"] = [own for own in recipe.runs if own not in empty]
            entry["columns"] = {column: own for column, own in entry["columns"].items() if column not in blank}
            if not rows.rows:
                del document["tables"][name]
