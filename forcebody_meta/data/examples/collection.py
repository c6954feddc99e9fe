"""What the rules on benchmarks share. Each part is worked out when the first of them asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from forcebody_meta.core.affected import Affected
from forcebody_meta.core.model import RecordSet
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.patterns import is_split_name
from forcebody_meta.data.infer.role_names import MASKS
from forcebody_meta.data.infer.roles import roles_in
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import media_type

from .answers import Answers, answers_of
from .identity import Identity
from .pools import Codes, Pool, pools_of
from .restated import KEPT, NEW, RELABELLED, REPEATED, may_restate, restated_rows

_FEWEST_WITH_COMPANIONS = 5


@dataclass
class Examples:
    contents: Contents
    tables: Sequence[tuple[RecordSet, Table]]
    splits_of: Callable[[RecordSet], Codes]
    _identities: dict[Pool, Identity] = field(default_factory=dict)
    _answers: dict[Pool, Answers] = field(default_factory=dict)

    @cached_property
    def whole_pools(self) -> list[Pool]:
        stored = [(record_set, table) for record_set, table in self.tables if record_set.inline is None and table.rows]
        return pools_of(stored, roles_in(self.contents), self.splits_of)

    @cached_property
    def _restated(self) -> dict[Pool, np.ndarray]:
        """Rows of features may be equal by chance, so they are not asked."""
        pools = [pool for pool in self.whole_pools if pool.is_comparable and not pool.roles.are_features]
        kinds = restated_rows(list(map(self.identity, pools))) if may_restate(pools) else []
        return {pool: own for pool, own in zip(pools, kinds, strict=False) if (own != KEPT).any()}

    @property
    def restated(self) -> list[Affected]:
        """The rows of subsets and copies, which would repeat every finding."""
        return self.restated_as(NEW, RELABELLED, REPEATED)

    def restated_as(self, *kinds: int) -> list[Affected]:
        rows = {pool: np.flatnonzero(np.isin(own, kinds)) for pool, own in self._restated.items()}
        return [part for pool, own in rows.items() for part in pool.affected(own, pool.roles.labels[:1])]

    @cached_property
    def pools(self) -> list[Pool]:
        """Without the restated rows."""
        pools = (p.without(self._restated[p] != KEPT) if p in self._restated else p for p in self.whole_pools)
        return [pool for pool in pools if pool.members]

    def identity(self, pool: Pool) -> Identity:
        return self._identities.setdefault(pool, Identity(pool))

    def answers(self, pool: Pool) -> Answers | None:
        """None where there are no options."""
        if pool not in self._answers and (pool.roles.options or pool.roles.lettered):
            self._answers[pool] = answers_of(pool)
        return self._answers.get(pool)

    @cached_property
    def labels_of_files(self) -> dict[str, str]:
        """By path, for the files that have one label: their folder's name, or that of the rows that name them."""
        found: dict[str, set[str]] = {}
        for file_set in self.contents.release.file_sets:
            paths, link = self.contents.members[file_set.id], file_set.row
            if file_set.labels:
                found |= {path: {path.split("/")[-2]} for path in paths if "/" in path}
                continue
            for pool in (pool for pool in self.whole_pools if link and link.column in pool.roles.inputs):
                for (record_set, table, *_), start in zip(pool.members, pool.starts, strict=False):
                    if link and record_set.name == link.table and pool.roles.label in table.flat:
                        files, codes = files_of_rows(table, link.column, paths), pool.labels.codes[start:]
                        for file, code in zip(files.tolist(), codes.tolist(), strict=False):
                            if file >= 0 and code >= 0 and _is_own(pool.labels.names[code], paths[file], pool):
                                found.setdefault(paths[file], set()).add(pool.labels.names[code])
        return {path: labels.pop() for path, labels in found.items() if len(labels) == 1}

    @cached_property
    def masks(self) -> set[str]:
        """The paths of images that are targets, which may be alike by right. One with a class is a photo."""
        columns = {
            path: file_set.row.column if file_set.row else ""
            for file_set in self.contents.release.file_sets
            for path in filter(is_image, self.contents.members[file_set.id])
        }
        named = {path for path, own in columns.items() if _is_mask(path, own) and path not in self.labels_of_files}
        return named | _companions(list(columns))


def is_image(path: str) -> bool:
    return media_type(path).startswith("image/")


def _is_own(label: str, path: str, pool: Pool) -> bool:
    """The label of several inputs is that of them all together, unless the file lies in a folder of that name."""
    return len(pool.roles.inputs) == 1 or label in path.split("/")[:-1]


def _companions(images: list[str]) -> set[str]:
    """Where most JPEGs have a lossless image of their name beside them, that is their mask or their other form."""
    photos = {path.rpartition(".")[0] for path in images if media_type(path) == "image/jpeg"}
    beside = {path for path in images if media_type(path) != "image/jpeg" and path.rpartition(".")[0] in photos}
    return beside if 2 * len(beside) > len(photos) >= _FEWEST_WITH_COMPANIONS else set()


def _is_mask(path: str, column: str) -> bool:
    """By its name, its folder or the column that names it."""
    names = [name for name in path.lower().split("/") if not is_split_name(name) or MASKS.search(name)]
    return any(map(MASKS.search, [*names[-2:], column.lower()]))
