"""Path patterns with named parts, such as `{subject}_{take:d}[_{note}]?.wav`."""

import functools
import re
from collections.abc import Callable, Sequence

# After its name a part may say what it takes: `:d` for digits, `:a|b` for one of these, `:!a|b` for any other, or
# `:**` for a path through folders.
PART = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(:[^{}/]+)?\}")
_WILDCARDS = {"{*}": "[^/]+?", "{**}": ".+?"}  # parts that give no column
_FREE = re.compile(rf"{PART.pattern}|\{{\*\*?\}}")
_OPTIONAL = re.compile(r"\[([^\[\]]+)\]\?")
_OPEN, _CLOSE = "\0(", "\0)"  # no path has that character


@functools.lru_cache(maxsize=256)
def pattern_regex(pattern: str) -> re.Pattern[str]:
    """A part that occurs again must repeat its text. A wildcard is a group without a name."""
    pieces, seen, tokens = [], set(), _tokens(pattern)
    for at, token in enumerate(tokens):
        if part := PART.fullmatch(token):
            group = f"{_exception(part, tokens[at + 1 :])}(?P<{part[1]}>{_takes(token)})"
            pieces.append(f"(?P={part[1]})" if part[1] in seen else group)
            seen.add(part[1])
        else:
            pieces.append(f"({_takes(token)})" if token in _WILDCARDS else _takes(token))
    return re.compile("".join(pieces), re.S)


def _tokens(pattern: str) -> list[str]:
    tokens = []
    for number, stretch in enumerate(_OPTIONAL.split(pattern)):
        edges = [0, *(edge for free in _FREE.finditer(stretch) for edge in free.span()), len(stretch)]
        pieces = [stretch[start:stop] for start, stop in zip(edges, edges[1:], strict=False) if start < stop]
        tokens += [_OPEN, *pieces, _CLOSE] if number % 2 else pieces
    return tokens


def _takes(token: str) -> str:
    part = PART.fullmatch(token)
    if not part:
        return {**_WILDCARDS, _OPEN: "(?:", _CLOSE: ")?"}.get(token) or re.escape(token)
    if not part[2] or part[2].startswith(":!"):
        return _WILDCARDS["{*}"]
    return {":d": "[0-9]+", ":**": _WILDCARDS["{**}"]}.get(part[2]) or _one_of(part[2][1:])


def _one_of(choices: str) -> str:
    return "(?:" + "|".join(map(re.escape, choices.split("|"))) + ")"


def _exception(part: re.Match[str], rest: list[str]) -> str:
    """Refuses the excepted texts only where the rest of the pattern follows, so `!a` still takes `a_b`."""
    if not (part[2] or "").startswith(":!"):
        return ""
    if rest.count(_CLOSE) > rest.count(_OPEN):
        rest.remove(_CLOSE)
    return f"(?!{_one_of(part[2][2:])}{''.join(map(_takes, rest))}$)"


def as_glob(pattern: str, escape: Callable[[str], str] = str) -> str:
    """It matches what the pattern does, and maybe more."""
    plain = _OPTIONAL.sub(lambda optional: "{**}" if "/" in optional[1] else "{*}", pattern)
    stars = (("**" if t.endswith("**}") else "*") if _FREE.fullmatch(t) else None for t in _tokens(plain))
    pieces: list[str] = []
    for token, star in zip(_tokens(plain), stars, strict=True):
        if star and pieces and pieces[-1] in ("*", "**"):
            pieces[-1] = max(pieces[-1], star)
        else:
            pieces.append(star or escape(token))
    return "".join(pieces)


def is_too_loose(pattern: str, most_parts: int) -> bool:
    """Parts that touch, or very many, would take a regular expression too long to tell apart."""
    marked = _FREE.sub(lambda free: "" if free[2] and free[2] != ":**" else "{}", _OPTIONAL.sub(r"\1", pattern))
    return "}{" in marked or pattern_regex(pattern).groups + len(_OPTIONAL.findall(pattern)) > most_parts


def has_wildcard(pattern: str) -> bool:
    return any(wildcard in pattern for wildcard in _WILDCARDS)


def wild_texts(match: re.Match[str]) -> Sequence[str]:
    named = set(match.re.groupindex.values())
    return [text for number, text in enumerate(match.groups(), 1) if text and number not in named]


def fixed_length(pattern: str) -> int:
    """Of two patterns that fit a path, the one with more fixed text is the more particular."""
    return len(_FREE.sub("", _OPTIONAL.sub("", pattern)))
