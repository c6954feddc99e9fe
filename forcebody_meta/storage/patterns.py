"""Path patterns with named parts, such as `{subject}_{take:d}.wav`."""

import functools
import re

# After its name a part may say what it takes: `:d` for digits, `:a|b` for one of these, or `:!a|b` for any other.
PART = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(:[^{}/]+)?\}")
_ANY_TEXT = "[^/]+?"


@functools.lru_cache(maxsize=256)
def pattern_regex(pattern: str) -> re.Pattern[str]:
    """A part that occurs again must repeat its text."""
    pieces, seen, at = [], set(), 0
    for part in PART.finditer(pattern):
        group = f"(?P={part[1]})" if part[1] in seen else f"{_exception(part)}(?P<{part[1]}>{_takes(part)})"
        pieces += [re.escape(pattern[at : part.start()]), group]
        seen.add(part[1])
        at = part.end()
    return re.compile("".join(pieces) + re.escape(pattern[at:]))


def _takes(part: re.Match[str]) -> str:
    if part[2] == ":d":
        return "[0-9]+"
    return _ANY_TEXT if not part[2] or part[2].startswith(":!") else _one_of(part[2][1:])


def _one_of(choices: str) -> str:
    return "(?:" + "|".join(map(re.escape, choices.split("|"))) + ")"


def _exception(part: re.Match[str]) -> str:
    """Refuses the excepted texts only where the rest of the pattern follows, so `!a` still takes `a_b`."""
    if not (part[2] or "").startswith(":!"):
        return ""
    rest, pieces, at = part.string[part.end() :], [], 0
    for later in PART.finditer(rest):
        pieces += [re.escape(rest[at : later.start()]), _takes(later)]
        at = later.end()
    return f"(?!{_one_of(part[2][2:])}{''.join(pieces)}{re.escape(rest[at:])}$)"
