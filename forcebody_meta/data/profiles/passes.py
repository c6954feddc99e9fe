"""Maps the profile over the files of a set, in batches, in this process or on a pool."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.storage.read_ahead import with_read_ahead

from .files import ProfilePlan, Task, profile_file
from .sets import SetProfile

_FILE_COST = MIB // 8  # opening a file, in bytes read
_BATCH_COST = 256 * MIB
_WORTH_A_POOL = 256 * MIB
_FEWEST_BATCHES = 16  # so that no worker idles for long at the end


def profile_batch(tasks: Sequence[Task], plan: ProfilePlan) -> SetProfile:
    entries = [task.recording.entry for task in tasks]
    return SetProfile.of((task.recording.path, profile_file(task, plan)) for task in with_read_ahead(tasks, entries))


def profile_set(
    tasks: Sequence[Task], plan: ProfilePlan, pool: Executor | None = None, progress: Progress = silent
) -> SetProfile:
    batches = list(_batches(sorted(tasks, key=lambda task: task.place)))

    def parts() -> Iterator[SetProfile]:
        done = 0
        for part in (pool.map if pool else map)(profile_batch, batches, [plan] * len(batches)):
            done += len(part.paths)
            progress("Reading values", done, len(tasks))
            yield part

    return SetProfile.merged(parts())


def is_worth_a_pool(tasks: Iterable[Task]) -> bool:
    return sum(map(_cost, tasks)) > _WORTH_A_POOL


def _cost(task: Task) -> int:
    return _FILE_COST + task.recording.entry.size


def _batches(tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
    costs = list(map(_cost, tasks))
    most = min(_BATCH_COST, max(math.ceil(sum(costs) / _FEWEST_BATCHES), _BATCH_COST // 32))
    start = spent = 0
    for stop, cost in enumerate(costs, 1):
        spent += cost
        if spent >= most or stop == len(tasks):
            yield tasks[start:stop]
            start, spent = stop, 0
