"""What to call a part of a path, by its own words and by the look of its values."""

import re
from collections.abc import Collection

MEANINGS = {"s": "subject", "p": "subject", "sub": "subject", "subj": "subject", "ses": "session"}
# Of parts whose meaning no word of the paths gives away.
PLACEHOLDERS = re.compile(r"(category|code|folder|group)(_\d+)?|label_\d+")
_KINDS = {
    "date": r"(19|20)\d\d-?(0\d|1[0-2])-?[0-3]\d",
    "year": r"(19[5-9]|20[0-4])\d",
    "side": "left|right|l|r",
    "sex": "male|female|m|f",
}


def meaning(word: str) -> str:
    return MEANINGS.get(word.lower(), word.lower())


def name_by_values(values: Collection[str], *, is_last: bool) -> str:
    """For a part that several files share, and that no word of the path names."""
    different = sorted({value.lower() for value in values})
    for name, form in _KINDS.items():
        if all(re.fullmatch(form, value) for value in different):
            return name
    if all(map(str.isdecimal, different)):
        return "number" if is_last else "code"
    return "category"
