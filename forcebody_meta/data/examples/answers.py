"""Which option each answer means. Answers may be letters, positions from 0 or from 1, or the options' own texts."""

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from forcebody_meta.data.infer.options import Options, as_text, literal

from .folding import folded
from .pools import Pool, rows_by_code

NO_OPTION, SEVERAL, BLANK = -1, -2, -3  # in place of a position
_MOSTLY = 0.7  # of a task's answers must name an option, or we have not understood them
_LETTER = re.compile(r"(?:(?:answer|option|choice)[ _:]*)?[(（\[]?([a-z])(?:[)）\].:](?:\s.*)?)?", re.I | re.S)
_LETTERS = re.compile(r"[A-J](?:[ ,;、]*[A-J])+")
_NUMBER = re.compile(r"(?:(?:answer|option|choice|ending|sol|ans)[ _]*)?\(?(\d{1,3})\)?", re.I)
FILLERS = {"n/a", "na", "nan", "none", "null", "-", ""}


def _by_letter(answer: str, options: Options) -> int:
    if answer in options.keys:
        return options.keys.index(answer)
    letter = _LETTER.fullmatch(answer)
    return ord(letter[1].lower()) - ord("a") if letter else NO_OPTION


def _from_zero(answer: str, options: Options) -> int:
    number = _NUMBER.fullmatch(answer)
    return int(number[1]) if number else NO_OPTION


def _from_one(answer: str, options: Options) -> int:
    return _from_zero(answer, options) - 1


def _by_text(answer: str, options: Options) -> int:
    if answer in options.texts:
        return options.texts.index(answer)
    texts, wanted = list(map(folded, options.texts)), folded(answer)
    return texts.index(wanted) if wanted in texts else NO_OPTION


# Of two that fit equally many answers, the earlier is taken.
_CONVENTIONS: tuple[Callable[[str, Options], int], ...] = (_by_letter, _from_one, _from_zero, _by_text)
_BY_LETTER, _FROM_ONE, _FROM_ZERO, _BY_TEXT = range(4)


@dataclass
class Answers:
    """An entry for each row of a pool."""

    positions: np.ndarray  # from 0
    is_understood: np.ndarray  # its task is one of multiple choice, and its answers follow a convention
    is_letter: np.ndarray
    counts: np.ndarray  # of the options that are not blank
    has_blank: np.ndarray
    has_gap: np.ndarray  # a blank option stands before another
    has_twins: np.ndarray
    option_sets: np.ndarray  # equal for equal options
    chosen: np.ndarray  # equal where the right option has the same text, or else the answer


def answers_of(pool: Pool) -> Answers:
    facts, positions, digests = array("h"), array("h"), array("q")
    is_labelled = pool.labels.codes >= 0
    labels = pool.values(pool.roles.labels[:1])
    for options, label, has_label in zip(pool.options(), labels, is_labelled.tolist(), strict=True):
        answer = label[0] if has_label else None
        filled = [text for text in options.texts if text]
        telling = [text for text in filled if text.lower() not in FILLERS]
        has_gap = not all(options.texts[: len(filled)])
        is_letter = bool(_LETTER.fullmatch(as_text(answer)))
        is_short = len(filled) < len(options.texts)
        facts.extend((min(len(filled), 1000), is_short, has_gap, len(set(telling)) < len(telling), is_letter))
        own = _positions(answer, options)
        positions.extend(own)
        digests.extend((hash(options.texts), *(hash(options.texts[at].casefold()) if at >= 0 else 0 for at in own)))
    counts, has_blank, has_gap, has_twins, is_letter = np.array(facts).reshape(-1, 5).T
    by_convention = np.array(positions).reshape(-1, len(_CONVENTIONS))
    texts = np.array(digests).reshape(-1, len(_CONVENTIONS) + 1)
    conventions, is_understood = _conventions(pool, by_convention, counts)
    rows = np.arange(pool.rows)
    chosen = texts[rows, conventions + 1]
    return Answers(
        positions=by_convention[rows, conventions],
        is_understood=is_understood,
        is_letter=is_letter > 0,
        counts=counts,
        has_blank=has_blank > 0,
        has_gap=has_gap > 0,
        has_twins=has_twins > 0,
        option_sets=texts[:, 0],
        chosen=np.where(chosen != 0, chosen, pool.labels.codes),
    )


def _conventions(pool: Pool, positions: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the convention that fits most of its task, or else another that is not in doubt."""
    fits = (positions >= 0) | (positions == SEVERAL)
    conventions, is_understood = np.zeros(pool.rows, np.int8), np.zeros(pool.rows, bool)
    for rows in rows_by_code(pool.tasks.codes).values():
        answered = rows[(positions[rows, 0] != BLANK) & (counts[rows] > 1)]
        usual = int(fits[answered].sum(0).argmax())
        own = np.full(len(rows), usual)
        # Some benchmarks mix letters with digits or texts. A stray number among numbers is a fault, though.
        spare = {_BY_LETTER: (_BY_TEXT, _FROM_ONE), _BY_TEXT: (_BY_LETTER,)}.get(usual, (_BY_LETTER,))
        for other in spare:
            own[~fits[rows, own] & fits[rows, other]] = other
        conventions[rows] = own
        fitting = fits[answered, conventions[answered]].sum()
        is_understood[rows] = len(answered) > 0 and fitting >= _MOSTLY * len(answered)
    return conventions, is_understood


def _positions(answer: Any, options: Options) -> list[int]:
    """Under each convention."""
    if options.marked is not None and answer is None:
        return [_one_position(list(options.marked) or [NO_OPTION])] * len(_CONVENTIONS)
    text = as_text(answer)
    if not text:
        return [BLANK] * len(_CONVENTIONS)
    listed = literal(text) if isinstance(answer, str) else answer
    parts = list(map(as_text, listed)) if isinstance(listed, list) and listed else [text]
    found: list[int] = []
    for convention in _CONVENTIONS:
        own = parts
        if convention is _by_letter and _LETTERS.fullmatch(text):
            own = re.findall("[A-J]", text)
        elif convention is _by_text and text in options.texts:
            own = [text]
        elif convention is _by_text and found[_BY_LETTER] >= 0:  # spares folding every option
            found.append(NO_OPTION)
            continue
        places = (convention(part, options) for part in own)
        found.append(_one_position([at if _is_option(at, options) else NO_OPTION for at in places]))
    return found


def _is_option(position: int, options: Options) -> bool:
    return 0 <= position < min(len(options.texts), 1000) and bool(options.texts[position])


def _one_position(positions: list[int]) -> int:
    if NO_OPTION in positions:
        return NO_OPTION
    return positions[0] if len(positions) == 1 else SEVERAL
