"""Which members of archives a source's patterns reach. Only a pattern that names an archive looks inside it."""

import glob
from collections import Counter
from collections.abc import Iterable

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.text import counted
from forcebody_meta.formats.registry import is_archive, recording_format
from forcebody_meta.source.log import Log
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import matching, tidy
from forcebody_meta.storage.patterns import PART


def members_reached(patterns: Iterable[str], paths: Iterable[str], store: Store, log: Log) -> list[str]:
    """All members of the archives that the patterns lead through, such as `shards/*.tar/*.jpg`, or end at."""
    starts, within = [], []
    for pattern in patterns:
        steps = PART.sub("*", tidy(pattern)).split("/")
        stops = [at + 1 for at, step in enumerate(steps) if is_archive(step)]
        starts += ["/".join(steps[:stop]) for stop in stops[:1]]
        within += ["/".join(steps[:stop]) for stop in stops[1:] if stop < len(steps)]
    members: list[str] = []
    for archive in matching([*starts, *map(glob.escape, starts)], paths):
        try:
            members += store.members(archive)
        except Unreadable as error:
            log.add(error.finding)
    for inner in matching(within, members)[:1]:
        message = "A source's path can lead through only one archive, since mlcroissant opens none within another."
        log.add(Finding("limit-exceeded", message, inner, fix="Unpack the outer archive."))
    return members


def samples_among(members: list[str], log: Log) -> tuple[str, list[str]]:
    """The extension that stands for each WebDataset sample, and the members that have it."""
    parts = {path: path.rpartition("/")[2].partition(".")[2] for path in members}
    counts = Counter(filter(None, parts.values()))
    if not counts:
        return "", []
    main = max(sorted(counts), key=lambda extension: (counts[extension], bool(recording_format(f"a.{extension}"))))
    chosen = [path for path in members if parts[path] == main]
    keys = {path.removesuffix(main) for path in chosen}
    if lone := [path for path in members if parts[path] and path.removesuffix(parts[path]) not in keys]:
        message = f"No `.{main}` member has the stem of {counted(len(lone), 'member')} such as this, so none is loaded."
        log.add(Finding("odd-member", message, lone[0], fix="Give every sample that member."))
    return main, chosen
