"""`diff`: what changed between two releases, and the version bump that it needs."""

from forcebody_meta.commands.comparing.changes import Changes
from forcebody_meta.commands.comparing.releases import compare_releases
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.croissant.published import Published
from forcebody_meta.storage.address import Address


def diff(old: Address, new: Address, *, progress: Progress = silent) -> Changes:
    """Compares two releases, drafts a changelog, and says which version bump is needed.

    Args:
        old: The earlier release, named as for `check`.
        new: The later one.
        progress: Called with a task's name, the work done and the total.
    """
    return compare_releases(Published.open(old), Published.open(new), progress)
