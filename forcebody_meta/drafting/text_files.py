"""Whether a folder's files are texts that a table should hold."""

import re
from collections.abc import Sequence

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.reading import WHOLE_FILE, Reading
from forcebody_meta.core.vocabulary import SPLIT_WORDS
from forcebody_meta.data.infer.relations import row_link
from forcebody_meta.data.infer.release import MOSTLY
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.formats.registry import table_format
from forcebody_meta.storage.paths import stem, suffix

from .derived_entries import sample_of
from .layouts.base import Folder
from .probes import is_documentation
from .text_kinds import LINES, first_lines

LONGEST_TEXT = 16 * limits.MIB
_MOST_MANIFESTS = 20
_LARGEST_MANIFEST = 256 * limits.MIB


def is_about_the_others(path: str) -> bool:
    """A README, a licence, or a list of ids such as train_val.txt. Other Markdown files may well be data."""
    name = stem(path)
    is_list = suffix(path) == ".txt" and set(re.split("[-_]", name.lower())) <= {*SPLIT_WORDS, "all", "trainval"}
    return is_list or is_documentation(f"{name}.txt")


def are_texts(folder: Folder, paths: Sequence[str]) -> bool:
    """Not tables, not binary, and none very long."""
    sample = [path for path in sample_of(paths) if folder.store.size_of(path)]
    tables = {probe.path for probe in folder.probes(sample) if probe.format != LINES}
    return 2 * len(tables) < len(sample) and fit_in_cells(folder, paths)


def fit_in_cells(folder: Folder, paths: Sequence[str]) -> bool:
    """Not binary, and none very long."""
    sample = [path for path in sample_of(paths) if folder.store.size_of(path)]
    is_short = max(map(folder.store.size_of, paths)) <= LONGEST_TEXT
    return is_short and all(first_lines(folder.store, path) for path in sample)


def is_named_by_a_table(folder: Folder, members: Sequence[str]) -> bool:
    """Then that table has the labels and splits, and the general inference ties the files to it."""
    paths = [p for p in folder.all_paths if table_format(p) and folder.store.size_of(p) <= _LARGEST_MANIFEST]
    own = set(map(stem, members))
    paths = [path for path in paths if stem(path) not in own]  # such a table belongs to one of them
    record_sets, tables = [], {}
    for probe in folder.probes(sorted(paths, key=lambda path: path.count("/"))[:_MOST_MANIFESTS]):
        if probe.records != WHOLE_FILE:
            try:
                tables[probe.path] = read_table(folder.store.open, [probe.path], Reading(**probe.keys))
            except Unreadable:  # the general inference reports it
                continue
            record_sets.append(RecordSet(probe.path, paths=(probe.path,)))
    return row_link(members, record_sets, tables, MOSTLY / max(len(tables), 1)) is not None
