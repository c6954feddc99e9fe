"""A table that holds the text of its files is sampled as Parquet, since a few rows may lack a kind of file."""

from dataclasses import replace

from forcebody_meta.core.model import Json
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables.path_lists import one_name_a_row
from forcebody_meta.drafting.derived_entries import files_of
from forcebody_meta.source.specs import DeriveSpec, SourceSpec
from forcebody_meta.storage.paths import matching, tidy

from .drawing import Drawn


def _embedding(spec: SourceSpec) -> dict[str, DeriveSpec]:
    recipes = {name: table.derive for name, table in spec.tables.items() if table.derive}
    return {name: own for name, own in recipes.items() if own.texts or own.lines or own.lists}


def without_embedded_files(spec: SourceSpec, contents: Contents, drawn: Drawn) -> Drawn:
    """The further files that a drawn row lists come along."""
    embedded, listed = set[str](), list[str]()
    for name, recipe in _embedding(spec).items():
        embedded |= files_of([*recipe.texts.values(), *recipe.lines.values(), *recipe.lists.values()], contents.paths)
        embedded -= files_of(recipe.files.values(), contents.paths)
        embedded.update(map(tidy, spec.tables[name].splits.lists.values()))
        chosen = contents.tables[name].where(drawn.rows[name])
        listed += [path for own in recipe.lists for (path,) in one_name_a_row(chosen, own).table.tuples([own])]
    return replace(drawn, files=list(dict.fromkeys([*(path for path in drawn.files if path not in embedded), *listed])))


def as_stored_tables(spec: SourceSpec, document: Json, drawn: Drawn) -> None:
    """Drops their `derive` from the sample's source, and the sets of their files that are now empty."""
    for name in _embedding(spec):
        del document["tables"][name]["derive"]
    for name, entry in spec.files.items() if _embedding(spec) else ():
        if not matching(entry.glob or [entry.path or name], drawn.files):
            del document["files"][name]
