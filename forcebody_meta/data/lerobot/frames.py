"""The files of frames: their columns, and which rows are which episode's."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.formats.robots.lerobot import EPISODE, as_array, is_picture
from forcebody_meta.formats.tabular import parquet
from forcebody_meta.storage.base import Store

from .catalogue import Catalogue


class Run(NamedTuple):
    """Neighbouring rows of one episode."""

    path: str
    start: int
    stop: int


def read_columns(store: Store, path: str, names: Collection[str] | None = None) -> dict[str, np.ndarray | None]:
    """By default all. Pictures, and columns that make no array, are None. Raises Unreadable."""
    with store.open(path) as file:
        footer = parquet.footer(path, file)
        present = [name for name in footer.schema.names if names is None or name in names]
        wanted = [name for name in present if not is_picture(footer.schema.field(name).type)]
        batches = [batch for _, _, batch in parquet.batches(path, file, wanted, range(len(footer.group_rows)))]
    whole = {name: pa.concat_arrays([batch[name] for batch in batches]) for name in wanted if batches}
    return {name: as_array(whole[name]) if name in whole else None for name in present}


def runs_by_episode(catalogue: Catalogue) -> dict[int, list[Run]]:
    """Before format 3.0 a listed episode is the file of its name, whichever number its rows have."""
    named = {} if catalogue.info.shares_files else {episode.path: episode.index for episode in catalogue.episodes}
    runs: dict[int, list[Run]] = {}
    catalogue.store.prefetch(catalogue.frame_files)
    for path in catalogue.frame_files:
        column = read_columns(catalogue.store, path, [EPISODE]).get(EPISODE)
        if column is None or column.size != len(column) or column.dtype.kind not in "iu":
            raise Unreadable(Finding("damaged-file", f"It cannot be read: it has no frames with an `{EPISODE}`.", path))
        numbers = column.ravel()
        changes = [] if path in named else (np.flatnonzero(np.diff(numbers)) + 1).tolist()
        for start, stop in pairwise([0, *changes, len(numbers)]):
            runs.setdefault(named.get(path, int(numbers[start])), []).append(Run(path, start, stop))
    return runs


def run_of(runs: list[Run], stated_path: str | None) -> Run | None:
    """The one that is the episode: the only one, or the only one in the file that is stated."""
    candidates = runs if len(runs) == 1 else [run for run in runs if run.path == stated_path]
    return candidates[0] if len(candidates) == 1 else None
