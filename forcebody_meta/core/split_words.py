"""The one reading of split words in names and paths: test.csv, ValidationSet.csv, datatraining.txt, wsj.dev."""

import re

from .vocabulary import SPLIT_WORDS, split_role

_WORDS = "|".join(sorted([*SPLIT_WORDS, "held[-_]?out", "hold[-_]?out", "tuning", "devtest"], key=len, reverse=True))
# Words that may be glued to a split's, and add nothing that would make it a task's name.
_BEFORE = ("data", "hidden", "blind", "public", "private")
_AFTER = "datasets?|data|sets?|split"
_START = "|".join([r"(?<![a-z])", *(f"(?<={word})" for word in _BEFORE)])
_END = rf"(?=(?:{_AFTER})?(?![a-z]))"
# At the end of any longer name, as in KDDTrain. HumanEval and SemEval are no splits.
_CAPITALISED = "(?-i:Train(?:ing)?|Test(?:ing)?|Valid(?:ation)?|Dev)"

SPLIT_WORD = re.compile(rf"(?=[tvdeh])(?:(?:{_START})(?:{_WORDS})|{_CAPITALISED}|(?<=\.)test[ab]$){_END}\d*", re.I)
_BARE = re.compile(rf"(?:data[-_. ]?)?(?:{_WORDS})(?:[-_. ]?(?:{_AFTER}))?", re.I)


def is_bare_split(name: str) -> bool:
    """Such as test, TestSet or train_data, which say nothing else."""
    return bool(_BARE.fullmatch(name))


def role_in(name: str) -> str | None:
    """`train`, `validation` or `test`, by the first such word, however it is joined to the others."""
    return split_role(" ".join(word.rstrip("0123456789") for word in SPLIT_WORD.findall(name)))


def held_out_role(path: str) -> str | None:
    """`validation` or `test`. Not for train/test_1.csv, and a folder such as train_test/ says nothing."""
    steps = ([w for w in SPLIT_WORD.findall(step) if w.lower() != "tuning"] for step in path.split("/"))
    roles = [own for words in steps if (own := [role_in(word) or "test" for word in words])]
    roles = [own for own in roles if "train" not in own or len(set(own)) == 1]
    return roles[-1][-1] if roles and not any("train" in own for own in roles) else None
