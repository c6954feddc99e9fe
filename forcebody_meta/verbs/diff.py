"""`diff`: what changed between two releases, and the version bump that it needs."""

from ..comparing.changes import Changes
from ..comparing.releases import compare_releases
from ..read.published import Published
from ..store.address import Address
from ..workers import Progress, silent


def diff(old: Address, new: Address, *, progress: Progress = silent) -> Changes:
    """Compares two releases, drafts a changelog, and says which version bump is needed.

    Args:
        old: The earlier release, named as for `check`.
        new: The later one.
        progress: Called with a task's name, the work done and the total.
    """
    return compare_releases(Published.open(old), Published.open(new), progress)
