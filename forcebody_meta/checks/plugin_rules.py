"""Rules that other packages add, and the small view of a release that they get.

A plug-in's formats may share a module with its rules, and workers import that. So the heavy imports here are late.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

from forcebody_meta.core.codes import Code
from forcebody_meta.core.entry_points import REMEDY, describe_error
from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.text import counted

from .results import Examined, Results, Unverified

if TYPE_CHECKING:
    import pyarrow as pa

    from forcebody_meta.data.contents import Contents


class ReleaseData:
    """What a plug-in's rule is given."""

    def __init__(self, contents: "Contents") -> None:
        self._contents = contents
        self._unread: set[str] = set()

    def paths(self, *patterns: str) -> list[str]:
        """The files that match, as in `paths("**/*.pcm")`. Any that is damaged or not downloaded is left out, and the
        report lists that as a gap in the rule."""
        from forcebody_meta.storage.paths import matching

        contents = self._contents
        in_sets = (path for members in contents.members.values() for path in members)  # some lie in archives
        matches = matching(patterns, list(dict.fromkeys([*contents.paths, *in_sets])))
        self._unread |= {path for path in matches if path not in contents.facts or contents.facts[path].problem}
        return [path for path in matches if path not in self._unread]

    def open(self, path: str) -> BinaryIO:
        """A file, opened for reading bytes."""
        return self._contents.store.open(path)

    def read(self, path: str, *fields: str) -> dict[str, Any]:
        """Those of the named fields that a recording has, in the format that its extension names."""
        from forcebody_meta.data.recordings.opening import locate
        from forcebody_meta.data.recordings.values import read_fields

        return read_fields(locate(self._contents.store, path), fields)

    @property
    def tables(self) -> list[str]:
        """The names of the tables that can be read."""
        return [record_set.name for record_set, _ in self._contents.readable()]

    def batches(self, table: str) -> Iterator["pa.RecordBatch"]:
        """The rows of a table, as Arrow record batches."""
        return self._contents.tables[table].batches()


PluginFunction = Callable[[ReleaseData], Iterable[Finding | Examined]]


@dataclass(frozen=True)
class PluginRule:
    codes: tuple[Code, ...]
    function: PluginFunction

    def results(self, label: str, contents: "Contents") -> Results:
        data, names = ReleaseData(contents), [code.name for code in self.codes]
        try:
            for result in self.function(data):
                if not isinstance(result, Examined) and not (isinstance(result, Finding) and result.code in names):
                    raise TypeError("a rule yields only Examined, and a Finding with one of its own codes")
                yield result
        except CannotRun:  # from our own readers, which name the file
            raise
        except Exception as error:
            raise CannotRun(f"The {label} failed ({describe_error(error)}). {REMEDY}") from error
        if data._unread:
            yield from (Unverified(name, f"{counted(len(data._unread), 'file')} not read") for name in names)


def rule(*codes: Code) -> Callable[[PluginFunction], PluginRule]:
    """Makes a rule of a function that takes `ReleaseData`. It runs in `build`, `check`, `review` and `publish`.

    The function yields a `Finding` for each fault, and says what it `Examined`. A rule that examined nothing is
    reported as skipped, not as passed.

    Args:
        codes: The kinds of finding that it can give. A name that is taken is refused.
    """
    return lambda function: PluginRule(codes, function)
