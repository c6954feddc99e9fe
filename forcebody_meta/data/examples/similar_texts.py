"""Texts that are nearly the same. MinHash over pairs of words proposes, and the words themselves decide."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise

import numpy as np
from rensa import RMinHash

from .identity import mixed

_BANDS, _BAND_ROWS = 14, 3  # proposes 97% of the pairs that share 0.6 of their word pairs
_TEXTS_AT_A_TIME = 2000
_MOST_CANDIDATES = 4  # of one text
_LEAST_ESTIMATE = 0.4
_LEAST_SHARED = 0.6
_FEWEST_PAIRS = 5
_LONGEST_REWRITE = 4  # word pairs in a row, which three new words make
_OF_FORMULAE, _FEWEST_SIGNS = frozenset("=+^*()<>\\"), 5
_TEMPLATE_SHARE, _TEMPLATE_TEXTS = 0.05, 8


def word_pairs(words: Sequence[str]) -> list[str]:
    return list(map(" ".join, pairwise(["", *words, ""])))


def template_of(sample: Sequence[Sequence[str]]) -> frozenset[str]:
    """The word pairs that many of these texts have, such as an instruction's. They make no two texts alike."""
    counts = Counter(pair for words in sample for pair in set(word_pairs(words)))
    least = max(_TEMPLATE_SHARE * len(sample), _TEMPLATE_TEXTS)
    return frozenset(pair for pair, count in counts.items() if count >= least)


def candidates(texts: Iterable[tuple[Sequence[str], frozenset[str]]], count: int, ranks: np.ndarray) -> np.ndarray:
    """Pairs of positions, the likeliest of each text first. The second of a pair has the lower rank or position.

    Args:
        texts: The words of each text, with its template.
        count: How many there are.
        ranks: For each text.
    """
    signatures, has_words = np.zeros((count, _BANDS * _BAND_ROWS), np.uint16), np.zeros(count, bool)
    sets = (set(word_pairs(words)) - template for words, template in texts)
    for start in range(0, count, _TEXTS_AT_A_TIME):
        batch = list(map(list, islice(sets, _TEXTS_AT_A_TIME)))
        has_words[start : start + len(batch)] = [len(pairs) >= _FEWEST_PAIRS for pairs in batch]
        digests = RMinHash.digests_from_token_sets(batch, signatures.shape[1], 0)
        signatures[start : start + len(batch)] = np.array(digests, np.uint32).astype(np.uint16)
    order = np.argsort(ranks, kind="stable")
    order = order[has_words[order]]
    pairs, estimates = np.zeros(0, np.int64), np.zeros(0, np.float32)
    for band in np.split(signatures, _BANDS, axis=1):
        later, earlier = _neighbours(mixed(*band[order].T), order)
        shares = np.concatenate([np.zeros(0, np.float32), *_agreement(signatures, later, earlier)])
        is_likely = shares >= _LEAST_ESTIMATE
        pairs = np.r_[pairs, later[is_likely] * count + earlier[is_likely]]
        pairs, estimates = _likeliest(pairs, np.r_[estimates, shares[is_likely]], count)
    return np.stack(np.divmod(pairs, max(count, 1)), axis=1)


def _neighbours(keys: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text of a bucket with the bucket's first text and the one before it, so a full bucket costs no more."""
    by_key = np.argsort(keys, kind="stable")
    texts, is_first = order[by_key], np.r_[True, np.diff(keys[by_key]) != 0][: len(keys)]
    firsts, later = texts[is_first][np.cumsum(is_first) - 1], np.flatnonzero(~is_first)
    return np.r_[texts[later], texts[later]], np.r_[firsts[later], texts[later - 1]]


def _agreement(signatures: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> Iterator[np.ndarray]:
    step = 100_000
    for at in range(0, len(later), step):
        yield (signatures[later[at : at + step]] == signatures[earlier[at : at + step]]).mean(1, np.float32)


def _likeliest(pairs: np.ndarray, estimates: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    pairs, places = np.unique(pairs, return_index=True)
    order = np.lexsort((-estimates[places], pairs // count))
    texts = pairs[order] // count
    order = order[np.arange(len(order)) - np.searchsorted(texts, texts) < _MOST_CANDIDATES]
    return pairs[order], estimates[places][order]


def are_near(one: Sequence[str], other: Sequence[str], template: frozenset[str]) -> bool:
    """A few words may be changed, added or dropped. Another number or another clause makes another text."""
    if one == other:
        return True
    pairs, other_pairs = word_pairs(one), word_pairs(other)
    own, others = set(pairs), set(other_pairs)
    shared = len((own & others) - template)
    if shared < _FEWEST_PAIRS or shared < _LEAST_SHARED * (shared + len(own ^ others)):
        return False
    if min(_longest_missing(pairs, others), _longest_missing(other_pairs, own)) > _LONGEST_REWRITE:
        return False
    if _is_formula(one) and _is_formula(other) and _terms(one) != _terms(other):
        return False
    numbers, other_numbers = ([word for word in words if not word.isalpha()] for words in (one, other))
    return _is_within(numbers, other_numbers) or _is_within(other_numbers, numbers)


def _is_formula(words: Sequence[str]) -> bool:
    """Then a sign or a variable that is only added makes another problem too."""
    return sum(word in _OF_FORMULAE for word in words) >= _FEWEST_SIGNS


def _terms(words: Sequence[str]) -> list[str]:
    return [word for word in words if _is_figure(word) and (len(word) == 1 or not word.isalpha())]


def _longest_missing(pairs: list[str], others: set[str]) -> int:
    return max((len(list(run)) for is_shared, run in groupby(pairs, others.__contains__) if not is_shared), default=0)


def _is_within(few: list[str], many: list[str]) -> bool:
    """Whether `many` has the numbers and signs of `few`, in their order."""
    remaining = (word for word in many if _is_figure(word))
    return all(word in remaining for word in few if _is_figure(word))


def _is_figure(word: str) -> bool:
    return word.isascii() or any(map(str.isdigit, word))
