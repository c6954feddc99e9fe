"""The part that documents' names share with a few others, such as the author in Austen_Emma."""

from collections import Counter
from collections.abc import Sequence

from forcebody_meta.core.text import claim
from forcebody_meta.core.vocabulary import SPLIT_WORDS
from forcebody_meta.data.infer.part_names import name_by_values

_SEPARATORS = (" - ", "__", "_", "-")
_STARTS_OF_TITLES = {"the", "a", "an", "on", "of", "in", "my", "how", "what", "why"}
_MOSTLY = 2 / 3


def cut_names(stems: Sequence[str], taken: set[str]) -> str | None:
    """A pattern such as `{group}_{name}`, which cuts at the first separator. None if neither side recurs."""
    for separator in _SEPARATORS:
        heads, _, tails = zip(*(stem.partition(separator) for stem in stems), strict=True)
        if not all(heads) or not all(tails):
            continue
        if part := _shared_part(heads, taken):
            return f"{{{claim(part, taken)}}}{separator}{{{claim('name', taken)}}}"
        if part := _shared_part(tails, taken):
            return f"{{{claim('name', taken)}}}{separator}{{{claim(part, taken)}}}"
    return None


def _shared_part(values: Sequence[str], taken: set[str]) -> str | None:
    """What to call it."""
    counts, words = Counter(values), {value.lower() for value in values}
    shared = sum(count for count in counts.values() if count > 1)
    if len(counts) < 2 or shared < _MOSTLY * len(values) or words & _STARTS_OF_TITLES:
        return None
    if words <= set(SPLIT_WORDS) and "split" not in taken:
        return "split"
    name = name_by_values(values, is_last=False)
    return {"code": None, "category": "group"}.get(name, name)
