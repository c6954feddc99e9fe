"""What a layout sees of a folder, and what it answers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim, identifier
from forcebody_meta.storage.base import Store

if TYPE_CHECKING:  # workers import this module with the plug-ins, and need no table reader
    from forcebody_meta.drafting.probes import Probe


@dataclass(kw_only=True)
class Folder:
    """A folder as a layout sees it.

    Attributes:
        name: The dataset's name.
        store: Opens a file with `store.open(path)`.
        paths: The data files that no earlier layout has claimed.
        all_paths: Every data file. A pattern in a claim is matched against these.
        card: The front matter of its hand-made card, if it has one.
        probes: Gives the tables in some files, each with its `path` and the `names` of its columns.
        repeats: The files whose rows other files have too, such as all.csv.
        is_named: Whether the user asked for this layout, which then needs less evidence.
    """

    name: str
    store: Store
    paths: list[str]
    all_paths: list[str]
    card: Json
    probes: Callable[[Sequence[str]], list["Probe"]]
    repeats: Collection[str] = ()
    is_named: bool = False
    taken: set[str] = field(default_factory=lambda: {"dataset"})

    def free_name(self, wanted: str) -> str:
        """A name for a table or a set that no other has."""
        return claim(identifier(wanted), self.taken)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A layout's answer for a folder that it recognises.

    Attributes:
        evidence: What it went by, as in "a file for each of 57 tasks".
        source: Ordinary source keys, such as `tables`, `arrays` and `card`. The draft adds the columns and fields.
        paths: The files that those keys describe. No later layout sees them, and nor does the general inference.
        to_be_read: Those of `paths` that count as described only if a format can read them.
        findings: What it could not make sense of.
    """

    evidence: str
    source: Json
    paths: Collection[str] = ()
    findings: Iterable[Finding] = ()
    to_be_read: Collection[str] = ()


class Layout(NamedTuple):
    """A convention for a folder.

    Attributes:
        name: As `init --layout` takes it.
        recognise: Gives a `Claim` for a `Folder` that follows the convention, and otherwise None.
    """

    name: str
    recognise: Callable[[Folder], Claim | None]
