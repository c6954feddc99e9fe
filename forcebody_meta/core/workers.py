"""Where work runs: in this process, in a pool of processes or on a Dask cluster."""

import gc
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from .findings import CannotRun

# Told of the task, the work done and the total.
Progress = Callable[[str, int, int], None]

# Our processes make millions of small objects and few cycles, so the usual threshold of 700 mostly wastes time.
RARE_COLLECTIONS = 100_000
_IDLE_SECONDS = 10
_RESULTS_AT_ONCE = 8
_WATCH_SECONDS = 0.5
# glibc would hand each file's buffer back to the system, and fault the next one in page by page.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


def silent(task: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


def job_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise CannotRun("--jobs must be 1 or more.")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@contextmanager
def executor(jobs: int, scheduler: str | None = None) -> Iterator[Executor]:
    if scheduler:
        with _cluster(scheduler) as remote:
            yield remote
    elif jobs == 1:
        thread = ThreadPoolExecutor(1)
        try:
            yield thread
        finally:
            thread.shutdown(cancel_futures=True)
    else:
        with _processes(jobs) as pool:
            yield pool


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
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()


def _end_with(parent: int, scratch: str) -> None:
    """A parent that is killed cannot stop its workers, which are then handed to another process."""
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise CannotRun("--scheduler needs Dask. Install forcebody-meta with the `dask` extra.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CannotRun(f"No Dask scheduler answers at {address}: {error}") from None
    with _Cluster(client) as cluster, client:  # closing the client ends the waits
        yield cluster


class _Cluster(ThreadPoolExecutor):
    """Dask's own executor takes a result for an error if its worker is lost just after sending it."""

    def __init__(self, client: Any) -> None:
        super().__init__(_RESULTS_AT_ONCE)
        self._client = client

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._client.submit(work, *arguments, pure=False, retries=2, **keywords).result)
