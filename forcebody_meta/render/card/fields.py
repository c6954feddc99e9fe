"""The card's lists of fields. With many tables only the main ones have theirs, and SCHEMA has the rest."""

from dataclasses import replace
from typing import NamedTuple

from forcebody_meta.core.model import Field, FileSet, Json, Link, RecordSet, shape_text
from forcebody_meta.core.text import code_span, counted, in_words, inert, listing, markdown_table
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.render.schema import extremes_of
from forcebody_meta.source.resolve.release import Resolved

from .copies import unnamed_columns
from .front_matter import main_table

_MOST_IN_FULL = 8  # tables and sets
_FEWEST_IN_FULL = 2  # of each, where there are more
_MOST_SUMMARISED = 60
_MOST_BARE_FIELDS = 40
_MOST_OPEN_ROWS = 25


class _Owner(NamedTuple):
    name: str
    description: str
    size: str
    facts: str
    fields: tuple[Field, ...]


def field_lists(resolved: Resolved) -> Json:
    release, main = resolved.release, main_table(resolved)
    sets = list(map(_of_set, release.array_sets))
    tables = [_of_table(t, resolved.contents) for t in sorted(release.record_sets, key=lambda t: t is not main)]
    others = []
    if len(sets) + len(tables) > _MOST_IN_FULL:
        others = [*sets[_FEWEST_IN_FULL:], *tables[_FEWEST_IN_FULL:]]
        sets, tables = sets[:_FEWEST_IN_FULL], tables[:_FEWEST_IN_FULL]
    containers = [_container(owner, True) for owner in sets]
    containers += [_container(owner, owner is tables[0] or len(release.record_sets) < 3) for owner in tables]
    return {"containers": containers, "other_containers": {"count": len(others), "table": _summary(others)}}


def _of_set(file_set: FileSet) -> _Owner:
    count = counted(file_set.count or 0, "file")
    dims = [
        f"{symbol} is {code_span(size) if isinstance(size, Link) else ' or '.join(map(str, size))}"
        for symbol, size in file_set.dims.items()
    ]
    facts = f"{count} under {code_span(listing(file_set.includes, 2))}."
    facts += f" {code_span(file_set.row)} names each." if file_set.row else ""
    facts += f" {in_words(dims)}." if dims else ""
    return _Owner(file_set.name, file_set.description, count, facts, file_set.fields)


def _of_table(table: RecordSet, contents: Contents) -> _Owner:
    count = counted(table.rows or 0, "row")
    paths = globs_for(table.paths, contents.paths) if len(table.paths) > 2 else table.paths
    facts = f"{count} in {code_span(listing(paths, 2))}."
    renamed = unnamed_columns(contents.tables[table.name]) if table.name in contents.tables else {}
    facts += f" Key: {in_words(code_span(renamed.get(name, name)) for name in table.key)}." if table.key else ""
    facts += "".join(
        f" Croissant and SCHEMA have `{theirs}` as `{ours}`." for ours, theirs in list(renamed.items())[:3]
    )
    fields = tuple(replace(field, name=renamed.get(field.name, field.name)) for field in table.all_fields)
    return _Owner(table.name, table.description, count, facts, fields)


def _summary(owners: list[_Owner]) -> str:
    rows = [
        [f"`{o.name}`", o.size, listing((code_span(f.name, True) for f in o.fields), 4), o.description]
        for o in owners[:_MOST_SUMMARISED]
    ]
    if len(owners) > len(rows):
        rows.append([f"{len(owners) - len(rows):,} more", "", "", ""])
    return _without_blank_columns(["Name", "Size", "Fields", "Description"], rows)


def _container(owner: _Owner, is_open: bool) -> Json:
    """Fields that are described alike share a row, and a long tail of undescribed ones is left to SCHEMA."""
    bare = [field for field in owner.fields if not field.description]
    hidden = bare if _MOST_BARE_FIELDS < len(bare) < len(owner.fields) else bare[_MOST_BARE_FIELDS:]
    hidden_names = {field.name for field in hidden}
    groups: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for field in (field for field in owner.fields if field.name not in hidden_names):
        groups.setdefault((_cells(field), field.description or field.name), []).append(code_span(field.name, True))
    rows = [[listing(names, 4), *cells] for (cells, _), names in groups.items()]
    headings = ["Field", "Role", "Type", "Shape", "Range", "Unit", "Frame", "Valid where", "Description"]
    return {
        "name": owner.name,
        "text": f"{owner.description} {owner.facts}".strip(),
        "table": _without_blank_columns(headings, rows),
        "count": counted(len(owner.fields) - len(hidden), "field"),
        "hidden": len(hidden),
        "open": is_open and len(rows) <= _MOST_OPEN_ROWS,
    }


def _cells(field: Field) -> tuple[str, ...]:
    text = field.description + (f" Refers to {code_span(field.references, True)}." if field.references else "")
    text += "" if field.verified else " Pickled, so not verified."
    valid = " and ".join(f"`{part}`" for part in (field.mask, field.flag) if part)
    shape = f"`{shape_text(field.shape)}`" if field.shape else ""
    ends = " to ".join(dict.fromkeys(extremes_of(field, 4)))
    role = "" if field.role == "other" else field.role
    role += " (inferred)" if role and field.is_role_inferred else ""
    return role, field.dtype, shape, ends, inert(field.unit), field.frame, valid, text.strip()


def _without_blank_columns(headings: list[str], rows: list[list[str]]) -> str:
    used = [i for i in range(len(headings)) if any(row[i] for row in rows)]
    return markdown_table([headings[i] for i in used], ([row[i] for i in used] for row in rows)) if rows else ""
