"""Keeps a rebuild from dropping files in silence, where `*.png` once meant only those of the top folder."""

from collections.abc import Collection, Iterator
from pathlib import Path

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import CROISSANT, EXTENSION, MD5SUMS
from forcebody_meta.core.text import as_list, listing
from forcebody_meta.croissant.jsonld import parse_document
from forcebody_meta.croissant.sums import parse_sums
from forcebody_meta.storage.exclusions import excluded
from forcebody_meta.storage.paths import matching


def widened_exclusions(built: Path, patterns: Collection[str], paths: Collection[str]) -> Iterator[Finding]:
    """For each pattern that excludes files which the last build listed, though it had that very pattern."""
    at_the_top = [path for path in paths if "/" not in path]
    suspects = [pattern for pattern in patterns if "/" not in pattern and matching([pattern], at_the_top)]
    if not suspects:
        return
    try:
        recorded = parse_document((built / CROISSANT).read_bytes(), CROISSANT).get(EXTENSION)
        listed = parse_sums(MD5SUMS, (built / MD5SUMS).read_bytes()).digests
    except (OSError, Unreadable):
        return
    earlier = list(map(str, as_list(recorded.get("exclude")))) if isinstance(recorded, dict) else []
    dropped = excluded(earlier, listed) & excluded(list(patterns), paths)
    for pattern in suspects:
        if pattern in earlier and (files := excluded([pattern], dropped)):
            message = f"`{pattern}` under `exclude` also matches {listing(sorted(files))}, which the last build kept."
            fix = f"Write `/{pattern}` to keep them, or `**/{pattern}` to leave them out."
            yield Finding("invalid-value", message, field="exclude", fix=fix)
