"""Tables that are the splits of one dataset, taken as one list of rows, whatever other columns each of them has."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core.affected import Affected
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.infer.options import Options, as_text, options_in_cells, options_in_question
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.infer.roles import Roles, named_splits
from forcebody_meta.data.tables.file_names import stretches
from forcebody_meta.data.tables.parts import is_embedded_file, part_arrays, part_values, top_names, way_to
from forcebody_meta.data.tables.table import Table

from .nested import nested_items

Codes = tuple[np.ndarray | None, list[str]]  # for each row an index into the names, or -1

TRAIN, UNNAMED, VALIDATION, TEST = range(4)
_STAGES = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
_QUOTED = 3  # nested items, as many as a finding shows
_FEWEST_ZEROS = 50  # in a split of nothing else, from which they stand for hidden labels
_JOINED_SPLIT = re.compile(r"(?:Train(?:ing)?|Test(?:ing)?|Valid(?:ation)?|Dev)(?![a-z])")
_UNION = re.compile(r"all|full|total|complete|train[\W_]?(val|dev)\w*", re.I)


def stage_of(split: str) -> int | None:
    """Where a split comes in a model's life. None for one that is the union of others."""
    return None if _UNION.fullmatch(split) else _STAGES.get(split_role(split) or "", UNNAMED)


def rank_of(split: str | None) -> int:
    """Of two copies, the one with the lower rank is the original. No split, or a union of splits, comes last."""
    stage = stage_of(split) if split else None
    return TEST + 1 if stage is None else stage


def are_apart(one: str | None, other: str | None) -> bool:
    """Whether two splits should share nothing. `train` and `train_small` may."""
    if one is None or other is None or one == other:
        return False
    stages = stage_of(one), stage_of(other)
    return None not in stages and (stages[0] != stages[1] or stages[0] == UNNAMED)


class Member(NamedTuple):
    record_set: RecordSet
    table: Table
    roles: Roles
    splits: Codes
    kept: np.ndarray | None = None  # the record set's rows that `table` has, if not all
    nest: str | None = None  # the record set's column in which the rows of `table` lie, if they are nested items


class Labels(NamedTuple):
    codes: np.ndarray  # for each row an index into `names`, or -1 for a blank
    names: list[str]


@dataclass(eq=False)
class Pool:
    """Rows are counted through all the members."""

    members: list[Member]
    roles: Roles

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(member.table.rows for member in self.members)])

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    @property
    def is_comparable(self) -> bool:
        """Whether the inputs are in the rows. Where rows only name files, the files are compared."""
        table, roles = self.members[0].table, self.roles
        return any(name not in roles.files or name not in table.flat for name in roles.inputs)

    @cached_property
    def splits(self) -> Labels:
        names = list(dict.fromkeys(name for member in self.members for name in member.splits[1]))
        codes = [
            np.full(table.rows, -1, np.int32)
            if own is None
            else np.array([*map(names.index, own_names), -1], np.int32)[own]
            for _, table, _, (own, own_names), *_ in self.members
        ]
        return Labels(np.concatenate(codes), names)

    def without(self, is_left_out: np.ndarray) -> "Pool":
        members = []
        for member, own in zip(self.members, np.split(is_left_out, self.starts[1:-1]), strict=True):
            kept, (codes, names) = np.flatnonzero(~own), member.splits
            if len(kept) == len(own):
                members.append(member)
            elif len(kept):
                splits = None if codes is None else codes[kept], names
                records = kept if member.kept is None else member.kept[kept]
                members.append(member._replace(table=member.table.at(kept), splits=splits, kept=records))
        return Pool(members, self.roles)

    def split_of(self, row: int) -> str | None:
        return [*self.splits.names, None][self.splits.codes[row]]

    def are_apart(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each pair of rows, whether their splits should share nothing."""
        names = [*self.splits.names, None]
        by_splits = np.array([[are_apart(one, other) for other in names] for one in names])
        return by_splits[self.splits.codes[rows], self.splits.codes[others]]

    @cached_property
    def stages(self) -> np.ndarray:
        """The rank of each row's split."""
        return np.array(list(map(rank_of, [*self.splits.names, None])), np.int8)[self.splits.codes]

    @cached_property
    def tasks(self) -> Labels:
        """Without tasks, every row is in one with an empty name."""
        if not self.roles.tasks:
            return Labels(np.zeros(self.rows, np.int32), [""])
        return self._coded("/".join(map(as_text, values)) for values in self.values(self.roles.tasks))

    @cached_property
    def labels(self) -> Labels:
        """A split in which every label is one placeholder, such as -1, has none."""
        if not self.roles.label:
            return Labels(np.full(self.rows, -1, np.int32), [])
        codes, names = self._coded(map(self._label_of, self.values(self.roles.label_columns)))
        for split in np.flatnonzero([stage_of(name) in (VALIDATION, TEST) for name in self.splits.names]):
            own = codes[self.splits.codes == split]
            is_constant = len(own) > 0 and own[0] >= 0 and (own == own[0]).all()
            may_be_zeros = len(own) >= _FEWEST_ZEROS and len(names) > 1 and len(own) < self.rows
            if is_constant and (_is_placeholder(names[own[0]]) or (may_be_zeros and names[own[0]] == "0")):
                codes[self.splits.codes == split] = -1
        return Labels(codes, names)

    def _label_of(self, values: tuple[Any, ...]) -> str | None:
        if not self.roles.are_flags:
            return as_text(values[0]) or None
        if not all(value in (0, 1) for value in values):  # blank, or hidden as -1
            return None
        return " + ".join(name for name, value in zip(self.roles.labels, values, strict=True) if value) or "none"

    def _coded(self, texts: Iterator[str | None]) -> Labels:
        numbers: dict[str, int] = {}
        codes = (-1 if text is None else numbers.setdefault(text, len(numbers)) for text in texts)
        return Labels(np.fromiter(codes, np.int32, self.rows), list(numbers))

    def _tables(self, rows: np.ndarray | None) -> Iterator[Table]:
        for member, start in zip(self.members, self.starts, strict=False):
            own = None if rows is None else rows[(rows >= start) & (rows < start + member.table.rows)] - start
            yield member.table if own is None else member.table.at(own)

    def values(self, names: Sequence[str], rows: np.ndarray | None = None) -> Iterator[tuple[Any, ...]]:
        """Of every row, or of these sorted ones. A column that a table lacks is None."""
        for table in self._tables(rows):
            present = [name for name in names if way_to(table, name)]
            values = part_values(table, present) if present else repeat((), table.rows)
            if len(present) < len(names):
                values = (tuple(map(dict(zip(present, row, strict=True)).get, names)) for row in values)
            yield from values

    def arrays(self, names: Sequence[str], rows: np.ndarray | None = None) -> Iterator[list[Any]]:
        """Every table has these columns."""
        return (arrays for table in self._tables(rows) for arrays in part_arrays(table, names))

    def shared(self, names: Sequence[str]) -> list[str]:
        """Those that every table has, as files in all of them or in none."""

        def is_shared(name: str) -> bool:
            ways = [way_to(member.table, name) for member in self.members]
            return all(ways) and len({is_embedded_file(way[-1]) for way in ways}) == 1

        return list(filter(is_shared, names))

    def options(self, rows: np.ndarray | None = None) -> Iterator[Options]:
        if self.roles.lettered:
            return (options_in_question(as_text(text)) for (text,) in self.values([self.roles.lettered], rows))
        return map(options_in_cells, self.values(self.roles.options, rows))

    def affected(
        self, rows: Sequence[int] | np.ndarray, names: Sequence[str], partners: Sequence[int] | np.ndarray | None = None
    ) -> list[Affected]:
        rows = np.asarray(rows, np.int64)
        others = rows if partners is None else np.asarray(partners, np.int64)
        owners, other_owners = (np.searchsorted(self.starts, own, "right") - 1 for own in (rows, others))

        def of(member: int, own: np.ndarray, partner: Affected | None = None) -> Affected:
            record_set, table, *_, kept, nest = self.members[member]
            items, columns = own - self.starts[member], top_names(table, names)
            own = items if kept is None else kept[items]
            if not nest:
                return Affected.of_rows(record_set.name, own, columns, partner)
            quotes = (" | ".join(map(as_text, values)) for values in table.take(items[:_QUOTED], columns[:2]))
            return Affected.of_rows(record_set.name, own, [nest], partner)._replace(quotes=tuple(quotes))

        found = []
        for pair in np.unique(owners * len(self.members) + other_owners).tolist():
            owner, other = divmod(pair, len(self.members))
            chosen = np.flatnonzero((owners == owner) & (other_owners == other))
            chosen = chosen[np.argsort(rows[chosen], kind="stable")]
            found.append(of(owner, rows[chosen], None if partners is None else of(other, others[chosen])))
        return found


def _is_placeholder(label: str) -> bool:
    return label.lower() in ("-1", "-100", "?", "-", "none", "null", "na", "n/a", "hidden", "unknown", "unlabeled")


def pools_of(
    tables: Sequence[tuple[RecordSet, Table]], roles: dict[str, Roles], splits_of: Callable[[RecordSet], Codes]
) -> list[Pool]:
    """Every table is in one. Its roles are those of its first member, which is a labelled one if any is."""
    members = [
        Member(record_set, table, roles.get(record_set.name, Roles()), _splits(record_set, table, splits_of))
        for record_set, table in tables
    ]
    if not any(member.splits[1] for member in members):
        members = _with_joined_names(members)
    members = [member if member.roles.label else _unfolded(member) for member in members]
    members.sort(key=lambda member: (not member.roles.label, not _has_training(member)))
    kin: list[list[Member]] = []
    for member in members:
        fitting = [group for group in kin if member.splits[1] and _may_join(member, group)]
        named_alike = [group for group in fitting if _family(member) & _family(group[0])]
        if not named_alike and (len(fitting) != 1 or _splits_overlap(member, fitting[0])):
            kin.append([member])
        else:
            (named_alike or fitting)[0].append(member)
    return [_pool(group) for group in kin]


def _with_joined_names(members: list[Member]) -> list[Member]:
    """Splits from names such as KDDTrain.txt, if one of them is for training. Those names are no tasks, then."""

    def split_of(path: str) -> str | None:
        return split_in(_JOINED_SPLIT.sub(r" \g<0> ", path))

    by_member = [{split_of(path) for path in member.record_set.paths} for member in members]
    stages = {stage_of(name) for names in by_member for name in names if name}
    if not stages > {TRAIN}:
        return members
    found = []
    for member, own in zip(members, by_member, strict=True):
        names, codes = sorted(filter(None, own)), np.full(member.table.rows, -1, np.int32)
        for path, start, stop in stretches(member.table) if names else ():
            codes[start:stop] = names.index(name) if (name := split_of(path)) in names and name else -1
        tasks = tuple(name for name in member.roles.tasks if name not in member.table.path_regexes)
        roles = replace(member.roles, tasks=tasks) if len(names) == len(member.record_set.paths) else member.roles
        found.append(member._replace(roles=roles, splits=(codes, names)) if names else member)
    return found


def _unfolded(member: Member) -> Member:
    codes, names = member.splits
    if not (items := nested_items(member.record_set, member.table, bool(names))):
        return member
    splits = None if codes is None else codes[items.records], names
    return Member(
        record_set=member.record_set,
        table=items.table,
        roles=items.roles,
        splits=splits,
        kept=items.records,
        nest=items.column,
    )


def _pool(members: list[Member]) -> Pool:
    pool = Pool(members, members[0].roles)
    pool.roles = replace(pool.roles, inputs=tuple(pool.shared(pool.roles.inputs)))
    return pool


def _has_training(member: Member) -> bool:
    return TRAIN in map(stage_of, member.splits[1])


def _splits_overlap(member: Member, group: list[Member]) -> bool:
    """Two tables that each have a training split are two datasets."""
    return _has_training(member) and any(map(_has_training, group))


def _may_join(member: Member, group: list[Member]) -> bool:
    first = group[0]
    if not first.splits[1] or set(member.splits[1]) <= {name for other in group for name in other.splits[1]}:
        return False
    needed = (first.roles.inputs + first.roles.options) or first.table.names
    present = sum(bool(way_to(member.table, name)) for name in needed)
    if first.roles.inputs and not first.roles.are_features:
        return present == len(needed)
    return 3 * present >= 2 * max(len(needed), len(member.table.names) - 2)


def _family(member: Member) -> set[str]:
    """Its paths without their splits and extensions: equal for sst/train.csv and sst/test.tsv."""
    paths = member.record_set.paths or [member.record_set.name]
    stems = (re.sub(r"(\.\w+)+$", "", path.replace(split_in(path) or "", "")) for path in paths)
    return {re.sub(r"[\W_]+", " ", stem).strip() for stem in stems}


def _splits(record_set: RecordSet, table: Table, splits_of: Callable[[RecordSet], Codes]) -> Codes:
    """From its column or its split files, and else from its paths, such as data/train.csv."""
    codes, names = splits_of(record_set)
    if codes is not None:
        return codes, names
    names = names or sorted(named_splits(record_set))
    if len(names) < 2:
        return np.zeros(table.rows, np.int32) if names else None, names
    codes = np.full(table.rows, -1, np.int32)
    for path, start, stop in stretches(table):
        codes[start:stop] = names.index(name) if (name := split_in(path)) in names and name else -1
    return codes, names


def rows_by_code(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The rows of each code, in order."""
    order = np.argsort(codes, kind="stable")
    values, starts = np.unique(codes[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=False))
