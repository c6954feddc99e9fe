"""Path patterns with named parts, such as `{subject}_{take:d}.wav`."""

import functools
import re

PART = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(:d)?\}")


@functools.lru_cache(maxsize=256)
def pattern_regex(pattern: str) -> re.Pattern[str]:
    """A part that occurs again must repeat its text."""
    pieces, seen, at = [], set(), 0
    for part in PART.finditer(pattern):
        group = f"(?P={part[1]})" if part[1] in seen else f"(?P<{part[1]}>{'[0-9]+' if part[2] else '[^/]+?'})"
        pieces += [re.escape(pattern[at : part.start()]), group]
        seen.add(part[1])
        at = part.end()
    return re.compile("".join(pieces) + re.escape(pattern[at:]))
