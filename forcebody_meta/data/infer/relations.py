"""Keys, references, splits and links to files, from the values alone. infer/release.py explains `agreement`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.model import Field, Link, RecordSet, Splits
from forcebody_meta.data.recordings.shapes import column_per_file
from forcebody_meta.data.recordings.survey import Survey
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.file_names import FileNames, files_of_rows
from forcebody_meta.data.tables.path_lists import is_list_of_texts, one_name_a_row
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import format_of
from forcebody_meta.storage.paths import suffix, tidy

from .parents import Parents
from .patterns import is_split_name, split_in

_ID_LIKE = re.compile(r"((?i:(^|[\W_])(u?u?id|key|code|path|file|file_?name))|[a-z]I[Dd])$")
_QUALIFIER = re.compile(r"(version|revision|edition|system|vocabulary|scheme|namespace|language|locale)(_?id)?$", re.I)
_AXIS = re.compile(
    r"(.*[\W_])?(year|quarter|month|week|day|date|hour|time|timestamp|datetime|period|step|epoch|age|rank)", re.I
)
_FIRST_ROWS = 10_000
_MOST_SPLITS = 12
_WORDS_OF_A_SENTENCE = 8
_SUBJECT = re.compile(r"subject|person|patient|participant|speaker|user|donor|animal", re.I)
_ROWS_PER_FILE = 1.1  # a table with more is a poorer list of the files


def with_all_columns(record_set: RecordSet, table: Table) -> RecordSet:
    declared = {field.header for field in record_set.fields} | {field.name for field in record_set.fields}
    added = [Field(n, c.type, ("*",) * c.depth, header=n) for n, c in table.columns.items() if n not in declared]
    return replace(record_set, fields=(*record_set.fields, *added))


def split_files_of(parent: Table, others: Mapping[str, Table], agreement: float) -> dict[str, str]:
    """Among tables by path, those that are named for a split and hold rows of the parent."""
    files: dict[str, str] = {}
    if split_in(parent.label):
        return files
    for path, part in others.items():
        is_alike = part.columns.keys() == parent.columns.keys() and suffix(path) == suffix(parent.label)
        if is_alike and (name := split_in(path)) and name not in files and part.flat:
            column = guess_key(parent, 0.9) or next(iter(parent.flat))
            if _containment(part, column, parent, column) >= agreement:
                files[name] = path
    return files


def guess_key(table: Table, agreement: float) -> str | None:
    for position, (name, column) in sorted(enumerate(table.flat.items()), key=lambda own: own[1][0].lower() != "id"):
        is_named_so = bool(_ID_LIKE.search(name))
        if column.type in ("text", "integer") and table.rows and (position == 0 or is_named_so):
            # A repeat or two in a column named as an id is a fault. More mean that it is no key.
            repeats = max(table.rows >= 10, table.rows // 100) if agreement < 1 and is_named_so else 0
            if _repeats_at_most(table, name, repeats) and not _is_half_of_a_key(table, name):
                return name
    return None


def _is_half_of_a_key(table: Table, name: str) -> bool:
    """Whether a column such as `version` tells its repeats apart, as for a code that two editions of a list use."""
    qualifiers = [other for other in table.flat if other != name and _QUALIFIER.search(other)]
    return not queries.is_key(table, name) and any(queries.is_key(table, [name, other]) for other in qualifiers)


def _repeats_at_most(table: Table, name: str, repeats: int) -> bool:
    """The first rows rule out most columns of a large table."""
    first = table.at(np.arange(min(table.rows, _FIRST_ROWS))) if table.rows > _FIRST_ROWS else table
    return all(queries.distinct(rows, name) >= rows.rows - repeats for rows in (first, table))


def _containment(child: Table, column: str, parent: Table, key: str) -> float:
    """The share of the child's different values that the parent has."""
    values = queries.distinct(child, column)
    found = child.where(queries.matches(child, column, parent, key) >= 0)
    return queries.distinct(found, column) / values if values else 0


def relate_tables(record_sets: Sequence[RecordSet], tables: Mapping[str, Table], agreement: float) -> list[RecordSet]:
    """Adds keys, references and splits where none are declared."""
    keyed = []
    for record_set in record_sets:
        table = tables.get(record_set.name)
        if table and not record_set.key and record_set.paths and (key := guess_key(table, agreement)):
            record_set = replace(record_set, key=(key,), inferred=record_set.inferred | {"key"})
        keyed.append(record_set)
    # Of two tables with one key, the declared or the wider one is the parent.
    ranked = sorted(
        (r for r in keyed if r.name in tables and r.paths),
        key=lambda r: ("key" in r.inferred, -len(tables[r.name].names), r.name),
    )
    parents = Parents(ranked, tables)
    related = [_with_references(r, parents, tables, agreement) if r.name in tables and r.paths else r for r in keyed]
    return [_with_splits(r, tables[r.name], agreement) if r.name in tables and r.paths else r for r in related]


def _with_references(child: RecordSet, parents: Parents, tables: Mapping[str, Table], agreement: float) -> RecordSet:
    table, fields, inferred = tables[child.name], [], set(child.inferred)
    for field in child.fields:
        column = field.header
        if column in table.flat and column and not field.references:
            for parent in parents.of(child, column, agreement):
                if parent.key == (column,) and "key" in parent.inferred and is_prose(table, column):
                    continue  # two tables may quote the same questions, and neither be their origin
                if _is_a_shared_axis(column, parent):
                    continue
                if child.key == (column,) and _are_peers(table, tables[parent.name]):
                    continue
                if _containment(table, column, tables[parent.name], key := parent.key[0]) >= agreement:
                    field = replace(field, references=Link(parent.name, key))
                    inferred.add(f"references:{column}")
                    break
        fields.append(field)
    return replace(child, fields=tuple(fields), inferred=frozenset(inferred))


def is_prose(table: Table, name: str) -> bool:
    """Whether most of its first values are sentences, which are longer than names and titles."""
    first = next(queries.present_values(table, name), None) if table.flat[name].type == "text" else None
    texts = first[:100].to_pylist() if first else []
    return 2 * sum(len(str(text).split()) >= _WORDS_OF_A_SENTENCE for text in texts) > len(texts)


def _is_a_shared_axis(column: str, parent: RecordSet) -> bool:
    """Two series cover the same years, and neither defines them. A calendar does, or a table called `years`."""
    axis = _AXIS.fullmatch(column)
    return axis is not None and not re.fullmatch(rf"(dim_?)?({axis[2]}s?|calendar)(_?dim)?", parent.name, re.I)


def _are_peers(table: Table, other: Table) -> bool:
    """Such as the same exercises in two languages. Neither depends on the other."""
    shared = len(set(table.names) & set(other.names))
    return shared > 2 and 2 * shared >= min(len(table.names), len(other.names))


def _with_splits(record_set: RecordSet, table: Table, agreement: float) -> RecordSet:
    splits = record_set.splits
    by = splits.by or _split_column(table, splits.files)
    if not by or by not in table.flat or splits.group:
        return record_set
    subjects = [name for name in table.flat if _SUBJECT.search(name) and not queries.is_key(table, name)]
    group = next((name for name in subjects if _purity(table, name, by) >= agreement), None)
    if (by, group) == (splits.by, None):
        return record_set
    return replace(record_set, splits=Splits(by, group, splits.files), inferred=record_set.inferred | {"splits"})


def _split_column(table: Table, files: Mapping[str, str]) -> str | None:
    for name, column in table.flat.items():
        counts = queries.counts(table, name, _MOST_SPLITS) if column.type == "text" else None
        if counts and sum(counts.values()) == table.rows:
            if files and set(counts) == set(files):
                return name
            if not files and len(counts) > 1 and all(map(is_split_name, counts)):
                return name
    return None


def _purity(table: Table, group: str, by: str) -> float:
    """The share of the groups that lie in one split, or less where small groups would do so by chance."""
    first = queries.matches(table, group, table)
    split = queries.matches(table, by, table, with_missing=True)
    mixed = np.unique(first[(first >= 0) & (split != split[first])])
    if not len(mixed):
        return float((first >= 0).any())
    sizes, shares = np.unique(first[first >= 0], return_counts=True)[1], np.unique(split, return_counts=True)[1]
    by_chance = len(sizes) - float(sum(((share / table.rows) ** sizes).sum() for share in shares))
    return 1 - max(len(mixed) / len(sizes), (len(mixed) - 1) / by_chance)  # one mixed group may always be a slip


def row_link(
    members: Sequence[str], record_sets: Sequence[RecordSet], tables: Mapping[str, Table], agreement: float
) -> Link | None:
    """The column whose values name these files. One with a row for each file is preferred."""
    names = FileNames(members)
    # A list of an item's further files names only some of a mixed set, and that is no fault.
    is_one_kind = len({format_of(path) or suffix(path) for path in members}) == 1
    candidates: list[tuple[bool, bool, int, Link]] = []
    for record_set in (r for r in record_sets if r.name in tables and r.paths and members):
        whole = tables[record_set.name]
        for name in whole.names:
            values = _first_names(whole, name) if name in whole.flat or is_one_kind else []
            if any(names.find(value, whole.label.rpartition("/")[0]) >= 0 for value in values):
                table = one_name_a_row(whole, name).table
                files = files_of_rows(table, name, members)
                named, lost = len(np.unique(files[files >= 0])), queries.distinct(table.where(files < 0), name)
                if named >= agreement * (len(members) + lost):
                    is_short = tidy(str(values[0])) not in members
                    candidates.append(
                        (
                            table is not whole or table.rows > _ROWS_PER_FILE * named,
                            is_short,
                            len(candidates),
                            Link(record_set.name, name),
                        )
                    )
    return min(candidates)[-1] if candidates else None


def _first_names(table: Table, name: str) -> list[object]:
    """Some values of a column that may name files."""
    column = table.columns[name]
    if is_list_of_texts(table, name):
        items = (pc.list_flatten(lists).drop_null() for lists in table.arrays(name))
        # In a list, a bare word is a token or a tag, even if some file has that stem.
        return [text for text in next(filter(len, items), pa.nulls(0))[:200].to_pylist() if text and suffix(text)]
    may_name = column.is_flat and (column.type == "text" or (column.type == "integer" and _ID_LIKE.search(name)))
    first = next(queries.present_values(table, name), None) if may_name else None
    return first[:_FIRST_ROWS].unique()[:200].to_pylist() if first else []


def dimension_links(
    row: Link, table: Table, found: Survey, dims: Mapping[str, np.ndarray], agreement: float
) -> dict[str, Link]:
    """The integer column that gives each dimension, for those that vary from file to file."""
    links = {}
    columns = [name for name, column in table.flat.items() if column.type == "integer"]
    per_file = {name: column_per_file(found.paths, table, row.column, name) for name in columns} if dims else {}
    for symbol, sizes in dims.items():
        if len(np.unique(sizes[sizes >= 0])) > 1:
            best = max(per_file, key=lambda name: np.mean(per_file[name] == sizes), default=None)
            if best and np.mean((per_file[best] == sizes)[sizes >= 0]) >= agreement:
                links[symbol] = Link(row.table, best)
    return links
