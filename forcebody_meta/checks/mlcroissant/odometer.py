"""How far a pass has come. One in a worker tells it by the length of a file, which the parent looks at."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Tell = Callable[[int], None]  # is given the number of records that are done

_STEP = 500


@dataclass
class Sparingly:
    """Passes on only one number in each step."""

    tell: Tell
    told: int = 0

    def __call__(self, done: int) -> None:
        if done >= self.told + _STEP:
            self.told = done
            self.tell(done)


@dataclass(frozen=True)
class Odometer:
    location: Path

    def __call__(self, done: int) -> None:
        with suppress(OSError):  # a worker on another machine has no such folder
            self.location.touch()
            os.truncate(self.location, done // _STEP)

    def read(self) -> int:
        return self.location.stat().st_size * _STEP if self.location.exists() else 0
