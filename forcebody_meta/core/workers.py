"""Where work runs: in this process, in a pool of processes or on a Dask cluster."""

import atexit
import gc
import os
import shutil
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import starmap
from typing import Any, TypeVar

from .findings import CannotRun, Outage
from .resources import timeout

# Told of the task, the work done and the total.
Progress = Callable[[str, int, int], None]

# Our processes make millions of small objects and few cycles, so the usual threshold of 700 mostly wastes time.
RARE_COLLECTIONS = 100_000
_IDLE_SECONDS = 10
_RESULTS_AT_ONCE = 8
_TASKS_AHEAD = 16
_WATCH_SECONDS = 0.5
# glibc would hand each file's buffer back to the system, and fault the next one in page by page.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_turn = threading.Lock()


def silent(task: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


def job_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise CannotRun("--jobs must be 1 or more.")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def executor(jobs: int) -> AbstractContextManager[Executor]:
    return threads(1) if jobs == 1 else _processes(jobs)


@contextmanager
def threads(count: int) -> Iterator[Executor]:
    """After an error, work that has not begun is dropped."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def behind(work: Callable[[_Item], object], most_waiting: int) -> Iterator[Callable[[_Item], None]]:
    """Gives `work` as a function that runs in one other thread, in order, while the caller makes the next item."""
    waiting: deque[Future[object]] = deque()
    with threads(1) as thread:

        def hand_over(item: _Item) -> None:
            if len(waiting) == most_waiting:
                waiting.popleft().result()
            waiting.append(thread.submit(work, item))

        yield hand_over
        for future in waiting:
            future.result()


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    from tempfile import TemporaryDirectory

    # Unlike the standard pool, loky neither forks a threaded process nor re-runs the caller's script.
    import loky

    with TemporaryDirectory(prefix="forcebody-meta-") as scratch:  # a worker that is killed cannot tidy up itself
        environment = {**_KEEP_BUFFERS, "TMPDIR": scratch}
        pool = loky.ProcessPoolExecutor(
            jobs, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(), scratch), env=environment
        )
        try:
            yield pool
        except BrokenExecutor:
            pool.shutdown(kill_workers=True)
            raise CannotRun(
                "A worker process was killed, perhaps for want of memory. Nothing was written. "
                "Run it again, with fewer --jobs if the command takes them."
            ) from None
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
        pool.shutdown()


def _start_worker(parent: int, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    gc.set_threshold(RARE_COLLECTIONS)
    atexit.register(gc.freeze)  # the parent waits for its end, and nothing is gained by collecting then
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()


def _end_with(parent: int, scratch: str) -> None:
    """A parent that is killed cannot stop its workers, which are then handed to another process."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def in_order(pool: Executor | None, work: Callable[..., _Result], tasks: Iterable[tuple]) -> Iterator[_Result]:
    """What `work` gives for each tuple of arguments. Few are sent ahead, so large results do not pile up."""
    if pool is None:
        yield from starmap(work, tasks)
        return
    sent: deque[Future[_Result]] = deque()
    for arguments in tasks:
        sent.append(pool.submit(work, *arguments))
        if len(sent) >= _TASKS_AHEAD:
            yield sent.popleft().result()
    while sent:
        yield sent.popleft().result()


def batched(items: Iterable[_Item], cost: Callable[[_Item], int], enough: int) -> Iterator[list[_Item]]:
    """Runs of the items, each ended by the one with which it costs enough."""
    batch: list[_Item] = []
    spent = 0
    for item in items:
        batch.append(item)
        spent += cost(item)
        if spent >= enough:
            yield batch
            batch, spent = [], 0
    if batch:
        yield batch


@contextmanager
def cluster_at(address: str) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        raise CannotRun("--scheduler needs Dask. Install forcebody-meta with the `dask` extra.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CannotRun(f"No Dask scheduler answers at {address}: {error}") from None
    with Cluster(client) as cluster, client:  # closing the client ends the waits
        try:
            client.wait_for_workers(1, timeout())
        except TimeoutError:
            raise CannotRun(f"The Dask scheduler at {address} has no workers. Start some with `dask worker`.") from None
        if lacking := cluster.workers_without(find_spec, "forcebody_meta"):
            raise CannotRun(f"The worker {lacking[0]} lacks forcebody-meta. Install it on each worker.")
        yield cluster


class Cluster(ThreadPoolExecutor):
    """Dask's own executor takes a result for an error if its worker is lost just after sending it."""

    def __init__(self, client: Any) -> None:
        super().__init__(_RESULTS_AT_ONCE)
        self._client = client

    def __reduce__(self) -> tuple[Any, ...]:
        """Whatever holds a cluster has none in another process."""
        return type(None), ()

    def workers_without(self, test: Callable[[str], object], subject: str) -> list[str]:
        """The addresses of those on which the test gives nothing."""
        answers = self._client.run(lambda: bool(test(subject)), on_error="ignore")
        return sorted(worker for worker, answer in answers.items() if not answer)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        task = partial(work, *arguments, **keywords)  # or Dask would search the arguments for tasks of its own
        return super().submit(_result, self._client.submit(_alone, task, pure=False, retries=2))


def _alone(task: Callable[[], _Result]) -> _Result:
    """Our tasks set a process's warning filters and patch mlcroissant, so a worker's threads take turns."""
    with _turn:
        return task()


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise Outage("One task killed several workers, perhaps for want of memory. Nothing was written.") from None
    except CancelledError:
        raise Outage("The connection to the Dask scheduler was lost. Nothing was written. Run it again.") from None
