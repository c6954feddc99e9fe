"""Tells tables apart by the words of their paths, where they would otherwise have one name."""

import re
from collections.abc import Collection, Iterable, Sequence

from forcebody_meta.core.split_words import SPLIT_WORD
from forcebody_meta.core.text import claim, identifier
from forcebody_meta.storage.paths import stem, suffix

_PLAIN = re.compile(r"data(sets?)?|v\d+", re.I)


def is_plain_name(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name))


def telling_name(name: str, members: Sequence[str], dataset: str, taken: Collection[str]) -> str:
    """In place of `data`: the nearest folder's word, the dataset's name, or else a word of all the files' names."""
    if not is_plain_name(name):
        return name
    folders = [step for step in members[0].split("/")[:-1] if all(f"/{step}/" in f"/{path}" for path in members)]
    words = [step for step in reversed(folders) if not SPLIT_WORD.search(step) and step[0].isalpha()]
    shared = [word for word in _words(members[0]) if all(word in _words(path) for path in members)]
    shared = [word for word in shared if word.isalpha() and word != "of" and not SPLIT_WORD.search(word)]
    options = (identifier(word) for word in (*words, dataset, *shared) if word and not is_plain_name(word))
    return next((word for word in options if word not in taken), name)


def places_of_words(paths: Iterable[str]) -> dict[str, set[str]]:
    """For each name of a file or folder, the folders that have one so called."""
    places: dict[str, set[str]] = {}
    for path in paths:
        steps = [*path.split("/")[:-1], stem(path)]
        for depth, step in enumerate(steps):
            places.setdefault(identifier(step), set()).add("/".join(steps[:depth]))
    return places


def _words(path: str) -> list[str]:
    return re.split(r"[\W_]+", stem(path))


def distinct_name(name: str, members: Sequence[str], places: Collection[str], taken: set[str]) -> str:
    """`lexicon_javanese` for lexicon/javanese.csv, if another of the `places` has a `javanese` too."""
    first = members[0]
    folders = [step for step in first.split("/")[:-1] if all(f"/{step}/" in f"/{path}" for path in members)]
    above = {"/".join(first.split("/")[:depth]) for depth in range(first.count("/") + 1)}
    is_lone = len(members) == 1
    is_unclear = is_lone and name == identifier(stem(first)) and not above.issuperset(places)
    longer = [
        f"{folder}_{name}" for folder in reversed(folders) if identifier(folder) != name and not is_plain_name(folder)
    ]
    words = [word for word in _words(first) if all(word in _words(path) for path in members)]
    if own_words := "_".join(word for word in words if word not in _words(name)):
        longer.insert(0 if name == "data" else len(longer), own_words if name == "data" else f"{name}_{own_words}")
    options = [*longer[: int(is_unclear)], name, *longer, f"{name}_{suffix(first).strip('.')}"]
    steps = [*first.split("/")[:-1], stem(first)]
    options += ["_".join(steps[:depth]) + ("" if is_lone else "_and_others") for depth in range(1, len(steps) + 1)]
    return claim(next((own for own in map(identifier, options) if own not in taken), name), taken)
