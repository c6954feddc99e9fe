"""Keeps the splits of a table whose paths name them, though no plain pattern has them as a part."""

import re
from collections.abc import Sequence

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim
from forcebody_meta.data.infer.patterns import globs_for, split_in
from forcebody_meta.formats import datasets_view
from forcebody_meta.storage.patterns import pattern_regex

from .grouping import grouped
from .task_names import shared_ends

_MOST_NAMED_APART = 6


def pools_splits(members: Sequence[str], located: Json) -> bool:
    """Whether these keys would put the files of several splits together. Partitions give a column anyway."""
    words = {(split_in(path) or "").lower() for path in members}
    has_splits = "splits" in located or "split" in pattern_regex(located.get("path", "")).groupindex
    return len(words) > 1 and all(words) and not has_splits and not any("=" in path for path in members)


def located_by_split(members: Sequence[str], paths: Sequence[str]) -> Json | None:
    """A pattern suits files that come in several for each split, as for each site or subject."""
    ways = [_pattern_around_the_word, _files_of_each]
    has_a_lone_file = any(len(own) == 1 for own in grouped(members, split_in))
    return next(filter(None, (way(members, paths) for way in (ways[::-1] if has_a_lone_file else ways))), None)


def _pattern_around_the_word(members: Sequence[str], paths: Sequence[str]) -> Json | None:
    """Such as `{name}.{split:dev|train}.csv`."""
    befores, words, afters = zip(*(path.rpartition(str(split_in(path))) for path in members), strict=True)
    parts: dict[tuple[str, ...], str] = {}
    sides = []
    for side in (befores, afters):
        if len({text.count("/") for text in side}) > 1 or re.search(r"[{}\[\]]", "".join(side)):
            return None
        steps = []
        for depth, step in enumerate(zip(*(text.split("/") for text in side), strict=True)):
            start, varying, end = shared_ends(step)
            if varying and tuple(varying) not in parts:
                parts[tuple(varying)] = claim("folder" if depth < side[0].count("/") else "name", set(parts.values()))
            steps.append(start + (f"{{{parts[tuple(varying)]}}}" if varying else "") + end)
        sides.append("/".join(steps))
    pattern = f"{{split:{'|'.join(sorted(set(words)))}}}".join(sides)
    found = {path: match["split"] for path in paths if (match := pattern_regex(pattern).fullmatch(path))}
    is_right = found == dict(zip(members, words, strict=True)) and all(map(all, parts))
    return {"path": pattern} if is_right else None


def _files_of_each(members: Sequence[str], paths: Sequence[str]) -> Json | None:
    """Within one folder. Two test sets are two splits, unless `datasets` has served them as one."""
    if len({path.rpartition("/")[0] for path in members}) > 1:
        return None
    files: dict[str, str] = {}
    for own in grouped(members, lambda path: str(split_in(path)).lower()):
        word, globs = str(split_in(own[0])).lower(), globs_for(own, paths)
        are_many = len(own) > _MOST_NAMED_APART
        if len(own) == 1 or (len(globs) == 1 and (are_many or all(map(datasets_view.split_in, own)))):
            files[claim(word, set(files))] = globs[0] if len(own) > 1 else own[0]
        elif are_many:
            return None
        else:
            for path, text in zip(own, shared_ends(own)[1], strict=True):
                marks = [mark for mark in re.findall(r"[^\W_]+", text) if not split_in(mark)]
                files[claim("_".join([word, *marks[:1]]), set(files))] = path
    return {"splits": {"files": files}}
