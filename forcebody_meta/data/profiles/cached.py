"""A few fields of a set, profiled for `build`, which keeps the result. It has no channels, and no digests."""

import hashlib
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import asdict
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.workers import Progress, executor
from forcebody_meta.data.tables.answers import Memory

from .files import Form, ProfilePlan, Task
from .measure import SQUARES, Totals
from .passes import is_worth_a_pool, profile_batch
from .sets import Channels, Column, SetProfile

_FORMAT = 4
_INDEX = np.dtype("<u4")
_FILES_A_PART = 64  # on average
_LARGEST_WHOLE = 16 * MIB  # up to which the merged parts are kept too, as merging takes longer than reading


def profile_remembered(
    versions: Mapping[str, str],
    task_for: Callable[[str], Task],
    plan: ProfilePlan,
    memory: Memory | None,
    jobs: int,
    progress: Progress,
    cluster_for: Callable[[Iterable[Task]], Executor | None] = lambda _: None,
) -> SetProfile:
    """`versions` has, for each path in the order of reading, all that its values depend on."""
    parts = {_key(plan, [(path, versions[path]) for path in paths]): paths for paths in _parts(list(versions))}
    whole = _key(plan, [("", key) for key in parts])
    if memory and (at_once := memory.recall(whole)):
        return _loaded(list(versions), at_once)
    kept, is_sound = {key: memory.recall(key) if memory else None for key in parts}, True
    pending = {key: list(map(task_for, parts[key])) for key, saved in kept.items() if saved is None}
    cluster = cluster_for(task for tasks in pending.values() for task in tasks)
    is_long = not cluster and jobs > 1 and is_worth_a_pool(task for tasks in pending.values() for task in tasks)
    with executor(jobs) if is_long else nullcontext(cluster) as pool:
        results = (pool.map if pool else map)(_saved_profile, pending.values(), [plan] * len(pending))
        for done, (key, (saved, is_lasting)) in enumerate(zip(pending, results, strict=True), 1):
            kept[key] = saved
            is_sound = is_sound and is_lasting
            if memory and is_lasting:
                memory.remember(key, saved)
            progress("Reading values", done, len(pending))
    profile = SetProfile.merged(_loaded(parts[key], saved or b"") for key, saved in kept.items())
    if memory and is_sound and len(parts) > 1 and sum(len(saved or "") for saved in kept.values()) < _LARGEST_WHOLE:
        memory.remember(whole, _saved(profile))
    return profile


def _parts(paths: list[str]) -> Iterator[list[str]]:
    """Cut where the paths themselves say, so that a file which comes or goes alters only one part."""
    start = 0
    for stop, path in enumerate(paths, 1):
        if stop == len(paths) or not zlib.crc32(path.encode(errors="replace")) % _FILES_A_PART:
            yield paths[start:stop]
            start = stop


def _key(plan: ProfilePlan, files: list[tuple[str, str]]) -> str:
    return "profile-" + hashlib.sha256(ascii((_FORMAT, plan, files)).encode()).hexdigest()


def _saved_profile(tasks: list[Task], plan: ProfilePlan) -> tuple[bytes, bool]:
    """With whether it would come out so again: a file that could not be read may be readable tomorrow."""
    profile = profile_batch(tasks, plan)
    return _saved(profile), not profile.damage and all(name for _, name, _ in profile.unexamined)


def _saved(profile: SetProfile) -> bytes:
    """A line of JSON, and then the files of each column and the files and totals of each form, in its order."""
    saved = {
        "arrays": {name: [(one.form, len(one.files)) for one in forms] for name, forms in profile.arrays.items()},
        "scalars": {name: one.values.tolist() for name, one in profile.scalars.items()},
        "texts": {name: one.values.tolist() for name, one in profile.texts.items()},
        "damage": list(map(asdict, profile.damage)),
        "unexamined": profile.unexamined,
    }
    parts = [json.dumps(saved).encode(), b"\n"]
    parts += [column.files.astype(_INDEX).tobytes() for column in (*profile.scalars.values(), *profile.texts.values())]
    for channels in chain.from_iterable(profile.arrays.values()):
        parts += [channels.files.astype(_INDEX).tobytes(), channels.totals.tobytes()]
    return b"".join(parts)


def _loaded(paths: list[str], content: bytes) -> SetProfile:
    stream = io.BytesIO(content)
    saved = json.loads(stream.readline())
    return SetProfile(  # scalars, texts and arrays each read on in the stream, so their order is that of `_saved`
        paths=paths,
        scalars={name: _column(values, stream) for name, values in saved["scalars"].items()},
        texts={name: _column(list(map(tuple, items)), stream) for name, items in saved["texts"].items()},
        arrays={
            name: [_channels(form, count, stream) for form, count in forms] for name, forms in saved["arrays"].items()
        },
        damage=[Finding(**entry) for entry in saved["damage"]],
        unexamined=list(map(tuple, saved["unexamined"])),
    )


def _files(count: int, stream: BinaryIO) -> np.ndarray:
    return np.frombuffer(stream.read(_INDEX.itemsize * count), _INDEX).astype(np.int64)


def _column(values: list[Any], stream: BinaryIO) -> Column:
    return Column.of(_files(len(values), stream), values)


def _channels(form: list[Any], count: int, stream: BinaryIO) -> Channels:
    return Channels(
        Form._make(tuple(part) if isinstance(part, list) else part for part in form),
        _files(count, stream),
        np.frombuffer(stream.read(8 * count * len(Totals._fields))).reshape(count, len(Totals._fields)),
        np.zeros(count, np.uint64),
        np.zeros((count, SQUARES + 1, 0), np.float32),
    )
