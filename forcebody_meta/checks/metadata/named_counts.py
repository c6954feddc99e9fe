"""What prose can name in the data: its files, splits and classes, with the rows that each has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.file_names import stretches
from forcebody_meta.data.tables.table import Table

_FLAGS = ({"0", "1"}, {"0.0", "1.0"}, {"false", "true"}, {"no", "yes"})  # the second in order is the positive one
_SHORTEST_CLASS = 3


@dataclass(frozen=True, kw_only=True)
class Count:
    kind: Literal["file", "split", "class"]
    label: str  # as a finding calls it
    rows: int
    total: int
    table: Table
    split: str = ""  # where only that one is counted


def key_of(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold().removeprefix("./")).strip()


def split_key(name: str) -> str:
    word = re.sub(r"^# ?| (set|split|size|data)$", "", key_of(name))
    return (" " not in word and "." not in word and split_role(word.removesuffix("ing"))) or word


def named_counts(inspection: Inspection) -> dict[str, list[Count]]:
    """A name has a count for each thing that it could mean."""
    found = defaultdict(list)
    for record_set, table in inspection.tables:
        codes, splits = inspection.splits(record_set)
        for name, count in (*_files(inspection, record_set, table), *_classes(inspection, table, codes, splits)):
            found[key_of(name)].append(count)
        sizes = np.bincount(codes + 1, minlength=len(splits) + 1)[1:].tolist() if codes is not None else []
        if codes is None and len(named := set(map(split_in, record_set.paths)) - {None}) == 1:
            splits, sizes = [str(named.pop())], [table.rows]
        for split, rows in zip(splits, sizes, strict=False):
            count = Count(kind="split", label=f"the split `{split}`", rows=rows, total=table.rows, table=table)
            found[split_key(split)].append(count)
    return found


def _files(inspection: Inspection, record_set: RecordSet, table: Table) -> Iterator[tuple[str, Count]]:
    contents = inspection.contents
    sizes = Counter(dict.fromkeys(record_set.paths, 0))
    for path, start, stop in stretches(table):
        sizes[path] += stop - start
    for path in record_set.splits.files.values():
        if path not in sizes and contents.store.has(path):
            sizes[path] = contents.opened.split_file(record_set, path).rows
    for path, rows in sizes.items():
        if path in contents.store.files and not table.passed_over.get(path):
            count = Count(kind="file", label=path, rows=rows, total=table.rows, table=table)
            steps = path.split("/")
            yield from (("/".join(steps[at:]), count) for at in range(len(steps)) if "." in steps[-1])


def _classes(
    inspection: Inspection, table: Table, codes: np.ndarray | None, splits: list[str]
) -> Iterator[tuple[str, Count]]:
    for column, profile in inspection.columns(table).items():
        values = [str(value) for value in profile.labels or ()]
        if len(values) < 2 or set(values) == set(splits):
            continue
        if {value.casefold() for value in values} in _FLAGS:
            stem = re.sub(r"^(is|has)[ _]", "", column.casefold())
            names = {max(values, key=str.casefold): [column, stem, f"{stem}ed", f"{stem}d", "positive"]}
        else:
            names = {v: [v] for v in values if len(v) >= _SHORTEST_CLASS and profile.column.type == "text"}
        if not names:
            continue
        places = queries.positions(table, column, values) + 1
        by_split = {} if codes is None else {split: places[codes == code] for code, split in enumerate(splits)}
        for split, among in ({"": places} | by_split).items():
            sizes = np.bincount(among, minlength=len(values) + 1)
            for value, rows in zip(values, sizes[1:].tolist(), strict=True):
                label, total = f"`{column}` = {value}" + (f" in `{split}`" if split else ""), int(sizes[1:].sum())
                count = Count(kind="class", label=label, rows=rows, total=total, table=table, split=split_key(split))
                yield from ((name, count) for name in dict.fromkeys(map(key_of, names.get(value, ()))))
