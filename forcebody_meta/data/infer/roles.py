"""Which fields of a table are inputs, labels, options, groups, tasks and ids: as declared, or from names and values."""

from dataclasses import replace

from forcebody_meta.core.model import Field, RecordSet, Release
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables.table import Table

from .patterns import split_in
from .role_inference import RoleInference, Roles, TableContext


def roles_in(contents: Contents) -> dict[str, Roles]:
    """By record set, for the tables that are examples for a model. A database's tables, say, have none."""
    release = contents.release
    schema = release.build_info and release.build_info.schema
    tables = [(r, table) for r, table in contents.readable() if r.name != schema and r.inline is None and table.rows]
    by_record_set = {}
    for record_set, table in tables:
        context = TableContext(
            file_columns=[s.row.column for s in release.file_sets if s.row and s.row.table == record_set.name],
            held_back=_held_back(record_set, table, tables),
            has_splits=bool(record_set.splits.by or record_set.splits.files or named_splits(record_set)),
        )
        if roles := RoleInference(record_set, table, context).roles():
            by_record_set[record_set.name] = roles
    return by_record_set


def with_roles(contents: Contents) -> Release:
    """With the evident roles on the fields that declare none."""
    evident = {name: roles.by_name for name, roles in roles_in(contents).items() if not roles.is_guess}

    def cast(field: Field, roles: dict[str, str]) -> Field:
        field = replace(field, parts=tuple(cast(part, roles) for part in field.parts))
        if field.role or field.name not in roles:
            return field
        return replace(field, role=roles[field.name], is_role_inferred=True)

    record_sets = (
        replace(r, fields=tuple(cast(field, evident[r.name]) for field in r.fields)) if r.name in evident else r
        for r in contents.release.record_sets
    )
    return replace(contents.release, record_sets=tuple(record_sets))


def named_splits(record_set: RecordSet) -> set[str]:
    """The splits that its paths name, or else its own name."""
    return set(filter(None, map(split_in, record_set.paths))) or set(filter(None, [split_in(record_set.name)]))


def _held_back(record_set: RecordSet, table: Table, tables: list[tuple[RecordSet, Table]]) -> str | None:
    """The one column of a training table that a test table lacks."""
    if "train" not in map(split_role, named_splits(record_set)):
        return None
    for other, other_table in tables:
        lacking = [name for name in table.names if name not in other_table.columns and name != record_set.splits.by]
        if len(lacking) == 1 < len(table.names) and set(map(split_role, named_splits(other))) == {"test"}:
            return lacking[0]
    return None
