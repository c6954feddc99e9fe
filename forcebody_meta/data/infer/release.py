"""The one inference: what a release's values show of its structure, for `init`, `import`, `check` and `load` alike.

`agreement` is the share of values that must bear a relation out: all of them for a draft, and most of them for a
review, where the rest are the faults to report.
"""

from dataclasses import replace

from forcebody_meta.core.model import FileSet, Release, Splits
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.recordings.shapes import dimension_sizes, survey_set
from forcebody_meta.data.scan.scanner import layouts_of

from .patterns import split_in
from .relations import dimension_links, relate_tables, row_link, split_files_of, with_all_columns

MOSTLY = 0.75


def with_relations(contents: Contents, agreement: float) -> Release:
    """With the columns, split files, keys, references, splits and links to files that nobody has declared."""
    release, tables = contents.release, contents.tables
    loose = {r.paths[0]: table for r, table in contents.readable() if "table" in r.inferred and len(r.paths) == 1}
    loose = {path: table for path, table in loose.items() if split_in(path)}
    record_sets, absorbed = [], set[str]()
    for record_set in release.record_sets:
        table = tables.get(record_set.name)
        if table and record_set.paths and not record_set.is_extracted:
            record_set = with_all_columns(record_set, table)
            if files := split_files_of(table, {p: t for p, t in loose.items() if p not in absorbed}, agreement):
                absorbed |= set(files.values())
                splits = Splits(record_set.splits.by, None, files)
                record_set = replace(record_set, splits=splits, inferred=record_set.inferred | {"splits"})
        record_sets.append(record_set)
    kept = [r for r in record_sets if not ("table" in r.inferred and r.paths[0] in absorbed)]
    related = relate_tables(kept, tables, agreement)
    sets = [
        s if s.row else replace(s, row=row_link(contents.members[s.id], related, tables, agreement), inferred=True)
        for s in release.file_sets
    ]
    return replace(release, record_sets=tuple(related), file_sets=tuple(sets))


def with_dimensions(file_set: FileSet, contents: Contents, agreement: float) -> FileSet:
    """With each named dimension of its fields tied to the column that gives it, if there is one."""
    if not file_set.row:
        return file_set
    found = survey_set((), layouts_of(contents.members[file_set.id], contents.facts))
    sizes = dimension_sizes(file_set, found, contents.tables)
    links = dimension_links(file_set.row, contents.tables[file_set.row.table], found, sizes, agreement)
    return replace(file_set, dims=dict(links))
