"""`diff`: what changed between two releases, and the version bump that it needs."""

from ..comparing.changes import Changes
from ..comparing.releases import compare_releases
from ..read.published import Published
from ..store.address import Address
from ..workers import Progress, silent


def diff(old: Address, new: Address, progress: Progress = silent) -> Changes:
    return compare_releases(Published.open(old), Published.open(new), progress)
