"""Runs a format's library in a process of its own, so that a damaged file cannot crash, hang or swamp the caller.

One such process serves each of ours, from the first file that needs it. It ends when its input closes.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.text import human_size
from forcebody_meta.formats.recording import ClosedView, Content, Damaged, File, FileView, NotSupported, OverLimit
from forcebody_meta.formats.refusals import refusal
from forcebody_meta.formats.registry import FORMATS, Format
from forcebody_meta.storage.archives import open_entry

_WAITING_ALLOWANCE = 30  # times the processor's seconds, for a slow disk or a busy machine
_SECONDS_A_COMPANION = 0.01  # a store's chunks may be tiny, and each takes its time
_LARGEST_COPIED = 32 * limits.MIB  # up to which an object is in our memory anyway, and the reader need not fetch it
_ROOT = str(Path(__file__).parents[3])
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # each would count against the memory


class _Crash(NotSupported):
    """It shows a fault in the library, and none in the file."""


class _Job(NamedTuple):
    format: str
    action: str
    files: list[File]  # without content; the companions follow the first
    arguments: tuple
    seconds: float
    memory: int


_lock = threading.Lock()
_reader: subprocess.Popen | None = None


def guarded(format: Format, action: str, file: File, *arguments: Any) -> Any:
    """What the format's `describe` or `read` returns. Raises Damaged however it fails, or ImportError."""
    size = sum(len(part.content) for part in (file, *file.companions))
    seconds = limits.READER_SECONDS * (1 + size / limits.READER_BYTES) + _SECONDS_A_COMPANION * len(file.companions)
    memory = limits.READER_MEMORY + limits.READER_MEMORY_RATIO[action] * size
    with _for_the_reader(file, format) as files, _lock:
        job, is_fresh = _Job(format.name, action, files, arguments, seconds, memory), _reader is None
        failure, result = _ask(job)
        if isinstance(failure, _Crash) and not is_fresh:  # an earlier file may have corrupted the library's memory
            failure, result = _ask(job)
    if failure:
        raise failure
    return result


@contextmanager
def _for_the_reader(file: File, format: Format) -> Iterator[list[File]]:
    """A library that looks for companions gets a folder with just those, so it can reach nothing else."""
    if format.streams and file.entry and file.entry.address and file.entry.size > _LARGEST_COPIED:
        yield [file._replace(content=b"")]
        return
    if file.location and not format.companions:
        yield [file._replace(content=b"", location=os.path.abspath(file.location))]
        return
    with TemporaryDirectory(prefix="forcebody-meta-") as folder:
        files, start = [], file.path.removesuffix(file.name)
        for part in (file, *file.companions):
            steps = part.path.removeprefix(start).split("/")
            location = os.path.join(folder, *(os.path.basename(step) for step in steps if step != ".."))
            os.makedirs(os.path.dirname(location), exist_ok=True)
            if part.location and sys.platform != "win32":
                os.symlink(os.path.abspath(part.location), location)
            else:
                with open(location, "wb") as copy:
                    copyfileobj(part.stream(), copy)
            files.append(part._replace(content=b"", location=location, companions=()))
        yield files


def _ask(job: _Job) -> tuple[Exception | None, Any]:
    global _reader
    if _reader is None or _reader.poll() is not None:
        _stop()
        _reader = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path, _ROOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # where decoders complain
            env=os.environ | _ONE_THREAD,
        )
    reader: Any = _reader
    try:
        reader.stdin.write(pickle.dumps(job))
        reader.stdin.flush()
        failure, result = pickle.load(reader.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        status = reader.wait()
        failure, result = _death(job, status), None
    except BaseException:
        _stop()  # its answer would be taken for that of the next file
        raise
    if isinstance(failure, OverLimit) or reader.returncode is not None:
        _stop()
    return failure, result


def _death(job: _Job, status: int) -> Damaged:
    format = FORMATS[job.format]
    library = f"the {format.plugin}" if format.plugin else format.package or "its decoder"
    if status == 1 or (sys.platform != "win32" and -status in (signal.SIGPROF, signal.SIGALRM)):  # 1 is faulthandler's
        return OverLimit(f"{library} did not finish with it in {job.seconds:.0f} seconds")
    return _Crash(f"{library} crashed on it")


@atexit.register
def _stop() -> None:
    global _reader
    if _reader:
        _reader.kill()
        with suppress(BrokenPipeError), _reader:
            pass  # leaving closes its pipes, and waits
    _reader = None


def _forget() -> None:
    """A forked process, such as a DataLoader's worker, must not share its parent's reader."""
    global _lock, _reader
    if _reader:
        _reader.returncode = 0  # it is not ours to wait for
    _lock, _reader = threading.Lock(), None


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget)


def serve() -> None:
    """The reader's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to deal with
    warnings.simplefilter("ignore")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the answers
    with open(0, "rb") as jobs:
        while jobs.peek(1):
            pickle.dump(_answer(pickle.load(jobs)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(job: _Job) -> tuple[Exception | None, Any]:
    try:
        action = getattr(FORMATS[job.format].load(), job.action)
    except ImportError as error:
        return ImportError(str(error), name=error.name), None
    except OSError as error:  # a package whose native part is missing
        return ImportError(str(error)), None
    try:
        with ExitStack() as stack, _limited(job.seconds, job.memory):
            opened = [f._replace(content=_content(f, FORMATS[job.format], stack)) for f in job.files]
            return None, action(opened[0]._replace(companions=opened[1:]), *job.arguments)
    except (Damaged, CannotRun) as error:
        return error, None
    except Exception as error:  # a library has no list of what it raises on damaged input
        if isinstance(error, MemoryError) or "bad_alloc" in str(error):
            return OverLimit(f"it would need more than {human_size(job.memory)} of memory"), None
        message = " ".join(str(error).replace(job.files[0].location or job.files[0].name, job.files[0].name).split())
        message = message.replace(os.path.dirname(job.files[0].location) + os.sep, "") if job.files[1:] else message
        with ExitStack() as stack:
            file = job.files[0]._replace(content=_content(job.files[0], FORMATS[job.format], stack))
            return refusal(file, error, message), None


def _content(file: File, format: Format, stack: ExitStack) -> Content:
    location = file.location
    if not location and file.entry:
        return FileView(stack.enter_context(open_entry(file.entry)))
    if format.is_folder:
        return ClosedView(os.path.getsize(location), lambda: open(location, "rb"))  # noqa: SIM115
    return FileView(stack.enter_context(open(location, "rb")))  # noqa: SIM115


@contextmanager
def _limited(seconds: float, memory: int) -> Iterator[None]:
    """The timers end the process even while native code runs, which a Python handler could not."""
    with ExitStack() as undo:
        if sys.platform == "win32":  # this starts a thread for each file, which the signals spare
            faulthandler.dump_traceback_later(_WAITING_ALLOWANCE * seconds, exit=True)
            undo.callback(faulthandler.cancel_dump_traceback_later)
        else:
            for timer, limit in (signal.ITIMER_PROF, seconds), (signal.ITIMER_REAL, _WAITING_ALLOWANCE * seconds):
                signal.setitimer(timer, limit)
                undo.callback(signal.setitimer, timer, 0)
        if sys.platform == "linux":  # elsewhere this limit does not cover mapped memory
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            usual = resource.getrlimit(resource.RLIMIT_DATA)
            *_, data_pages, _ = Path("/proc/self/statm").read_bytes().split()  # imports reserve much, and use little
            with suppress(ValueError):  # a stricter limit is in force
                resource.setrlimit(resource.RLIMIT_DATA, (int(data_pages) * resource.getpagesize() + memory, usual[1]))
            undo.callback(resource.setrlimit, resource.RLIMIT_DATA, usual)
        yield
