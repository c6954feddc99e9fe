"""The entry point: sets up the process, runs a command, and turns what stops it into a message."""

import atexit
import gc
import logging
import os
import sys
from typing import NoReturn

from forcebody_meta.core.findings import CannotRun, Report, Unreadable
from forcebody_meta.core.workers import RARE_COLLECTIONS

from .commands import app
from .output import print_json, say

_OBJECTS_OF_IMPORTS = 300_000  # which all stay, so a short command need never search them for garbage


def _with_fetch_value(words: list[str]) -> list[str]:
    """A bare --fetch means all. click would take the release that follows it for its value."""

    def is_value(word: str) -> bool:
        return word == "all" or word.isdecimal() or not (word.startswith("-") or "://" in word or os.path.exists(word))

    return [
        "--fetch=all" if word == "--fetch" and not is_value(following) else word
        for word, following in zip(words, [*words[1:], "-"], strict=False)
    ]


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), err=True)


_LOG_HANDLER = _ToStandardError()


def main() -> None:
    logging.getLogger("forcebody_meta").addHandler(_LOG_HANDLER)
    gc.set_threshold(_OBJECTS_OF_IMPORTS + RARE_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we multiply no matrices, and its threads are slow to start
    atexit.register(gc.freeze)  # nothing is gained by collecting on the way out
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(_with_fetch_value(sys.argv[1:]), prog_name="forcebody-meta")
    except CannotRun as error:
        _give_up(str(error), error)
    except OSError as error:
        _give_up(f"{error.filename}: {error.strerror}." if error.filename else str(error), error)
    except Exception as error:
        if os.environ.get("FORCEBODY_META_DEBUG"):
            raise
        _give_up(
            f"Unexpected {type(error).__name__}: {error}\nThis is a bug. FORCEBODY_META_DEBUG=1 shows where.", error
        )


def _give_up(message: str, error: Exception) -> NoReturn:
    say(f"error: {message}", err=True, fg="red")
    if "--json" in sys.argv:
        from forcebody_meta.core.findings import Finding

        print_json(
            Report([error.finding if isinstance(error, Unreadable) else Finding("cannot-run", message)]).to_json()
        )
    sys.exit(2)
