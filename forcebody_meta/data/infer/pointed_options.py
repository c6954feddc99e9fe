"""Options by their values, whatever they are called: a few short texts that an answer points into."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from string import ascii_lowercase

from . import role_names as names
from .options import as_text, options_in_cells
from .role_samples import ColumnSample

_ROWS = 200
_MOSTLY = 0.8
_FEWEST, _MOST = 2, 10
_FEWEST_ROWS = 10
_MEMBER = re.compile(r"(?P<stem>.+)_(?P<place>[a-j]|\d)")


def families_in(columns: Mapping[str, str]) -> list[list[str]]:
    """Three or more columns whose plain names differ in a last letter or digit that counts up."""
    by_stem: dict[str, dict[str, str]] = defaultdict(dict)
    for name, plain in columns.items():
        if (match := _MEMBER.fullmatch(plain)) and not names.UNNAMED.fullmatch(name):
            by_stem[match["stem"]][match["place"]] = name
    runs = (("".join(sorted(family)), family) for family in by_stem.values() if len(family) > _FEWEST)
    return [
        [family[place] for place in places]
        for places, family in runs
        if any(run.startswith(places) for run in (ascii_lowercase, "0123456789", "123456789"))
    ]


def pointed_options(free: Mapping[str, str], samples: Mapping[str, ColumnSample]) -> tuple[list[str], str] | None:
    """The columns of the options, and that of the answer."""
    for columns in _candidates(free, samples):
        cells = zip(*(samples[name].values for name in columns), strict=True)
        step = len(samples[columns[0]].values) // _ROWS + 1
        items = [options_in_cells(own).texts for own in list(cells)[::step]]
        count = Counter(map(len, items)).most_common(1)[0][0]
        # Tokens and turns differ widely in number, and tags and votes repeat within a row.
        rows = sum(abs(len(texts) - count) <= 1 for texts in items)
        are_unlike = sum(len(set(filter(None, texts))) >= max(count - 1, _FEWEST) for texts in items)
        rest = [name for name in free if name not in columns]
        if not _FEWEST <= count <= _MOST or min(rows, are_unlike) < _MOSTLY * len(items):
            continue
        for name in rest:
            is_asked = any(samples[other].is_prose for other in rest if other != name)
            is_named = any(pattern.fullmatch(free[name]) for pattern in names.LABELS)
            if is_asked and _points_into(samples[name].values[::step], items, count, is_named):
                return columns, name
    return None


def _candidates(free: Mapping[str, str], samples: Mapping[str, ColumnSample]) -> Iterator[list[str]]:
    for name in free:
        column = samples[name].column
        first = next(filter(None, map(as_text, samples[name].values)), "") if column.type == "text" else ""
        if first and (column.depth == 1 or (column.is_flat and first.startswith("["))):
            yield [name]
    for family in families_in(free):
        if all(samples[name].column.is_flat and samples[name].words for name in family):
            yield family


def _points_into(values: list[object], items: list[tuple[str, ...]], count: int, is_named: bool) -> bool:
    """By text, letter or number. Any class may be a number, so that needs an answer's name and every position."""
    pairs = [(text, texts) for text, texts in zip(map(as_text, values), items, strict=False) if text]
    least = max(_MOSTLY * len(pairs), _FEWEST_ROWS)
    places = Counter(texts.index(text) for text, texts in pairs if text in texts)
    if places.total() >= least:
        return is_named or len(places) > 1
    answers = Counter(text.lower() for text, _ in pairs)
    runs = [ascii_lowercase[:count]]
    if is_named and count > _FEWEST:
        runs += ["0123456789"[:count], "123456789"[:count]]
    return any(all(map(answers.get, run)) and sum(answers[mark] for mark in run) >= least for run in runs)
