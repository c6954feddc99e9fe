"""Finds the counts and shares that Markdown states of something with a name. It knows nothing of the data."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `build` imports this module, and parses no Markdown
    from markdown_it.tree import SyntaxTreeNode

_ROWS = (
    r"(?:rows|records|lines|entries|examples|samples|instances|items|questions|problems|pairs|sentences|tweets"
    r"|reviews|messages|documents|images|observations|cases|data ?points)"
)
_WHOLE = rf"(?:{_ROWS}|data ?set|data|them|these|customers|passengers|patients|participants|users|transactions)"
_COUNT = r"(?<![\w.,/#$-])(?P<number>\d{1,3}(?:,\d{3})+|\d{1,12})(?![\w%/]|[.,-]\d| ?%)"
_SHARE = r"(?<![\w.,])(?P<number>\d{1,3}(?:\.\d{1,6})?) ?(?P<percent>%)"
_NAME = r"(?<![\w./-])[\"'“]?(?P<name>[\w/-]{1,80}(?:\.[\w/-]{1,80}){0,5})[\"'”]?"
_PART = r"(?: (?:set|split|file|data|subset|class))?"
_END = r"(?=\s*(?:$|[.,;:)(]|and\b|in total\b))"
_HAS = r"(?: ?[:(=–—]| -| (?:has|contains|holds|includes|with|consists of)) ?"
_COUNTED_COLUMN = re.compile(rf"(?:#|n|num\.?|no\.|number|total)?(?: of)? ?(?:{_ROWS}|count|size)?", re.I)
_NOT_ABOUT_THESE_ROWS = re.compile(
    r"\b(?:about|over|under|around|nearly|approx\w*|roughly|than|least|most|up to|first|last|per|each|every|original\w*"
    r"|raw|full|initial\w*|before|upstream|previous|remov\w+|accuracy|score|f1|predict\w+|model|population"
    r"|among|if|when|e\.g|example|should|must|will)\b|[~≈<>≤≥]",
    re.I,
)
_STARTS_A_CLAUSE = re.compile(r"(?:^|[,;:(—–-]|\b(?:and|with|are|has|have|contains|only))\s*$", re.I)
_FILE_FOLLOWS = re.compile(r"(?:,? and|,| \+) [\w/-]+\.[a-z]\w*(?![\w(]| ?[:(]| (?:has|with))")
_FILE_PRECEDES = re.compile(r"(?<!in )(?<![\w/-])[\w/-]+\.[a-z]\w*(?:,? and|,| \+) $")
_LONGEST_SENTENCE = 2000
_TOTAL = re.compile(
    r"(?:[\w-]+,? ){0,3}?(?:(?:this|our|the|an?) )?(?:(?!train|test|val|dev|sub)[\w-]+ )?(?:data ?set|corpus|benchmark)"
    r" (?:of|with|has|contains|containing|includes|comprises|consists of|consisting of|is composed of)"
    rf" (?:a total of )?(?P<words>{_COUNT}(?: (?:labell?ed|annotated|multiple-choice))?"
    rf" (?P<name>{_ROWS}|photos|pictures))\b",
    re.I,
)
_OF_A_PART = re.compile(r"\b(?:train\w*|test\w*|valid\w*|dev|sub\w+|per|each|from which|we use\w*|plus)\b", re.I)
# Each form, and whether it reads only as a statement about all the rows of what it names. They compile when first used.
_FORMS = [
    (rf"{_COUNT}(?: {_ROWS})? (?:are )?in (?:the )?{_NAME}{_PART}{_END}", True),
    (rf"{_NAME}{_PART}{_HAS}{_COUNT} {_ROWS}{_END}", True),
    (rf"{_SHARE} (?:of (?:the |all )?{_WHOLE} )?(?:are|is|were) (?:labell?ed )?(?:as )?{_NAME}{_END}", True),
    (rf"{_SHARE} of (?:the |all )?{_WHOLE} (?:have |has )?{_NAME}{_END}", True),
    (rf"{_NAME} (?:rate|share|prevalence)(?: of| is|:)? {_SHARE}{_END}", True),
    (rf"{_COUNT}(?: {_ROWS})? for {_NAME}", False),
    (rf"{_COUNT} {_NAME}(?: {_ROWS}|{_END})", False),
    (rf"{_NAME}{_PART}{_HAS}{_COUNT}(?: {_ROWS}|{_END})", False),
    (rf"{_NAME}(?: {_ROWS})?(?: ?[:(]|:? [\d,]+(?: {_ROWS})? \() ?{_SHARE}{_END}", False),
]


@dataclass(frozen=True, kw_only=True)
class Statement:
    name: str  # of a file, a split or a class, perhaps
    number: str  # as written
    is_share: bool
    words: str
    line: int  # from 0
    is_plain: bool = False
    within: str = ""  # the heading of its column, which may name a split


Passage = list[Statement]  # made in one breath, and so about one thing


def passages(markdown: str) -> Iterator[Passage]:
    """One for each sentence, list, and column or row of a table. Code is passed over."""
    for block in _tree(markdown, extensions=["table"]).children:
        if block.type == "table":
            yield from _in_table(block)
            continue
        sentences = [list(_in_sentence(*one)) for inline in _inlines(block) for one in _sentences(inline)]
        if block.type.endswith("_list"):
            yield [statement for sentence in sentences for statement in sentence]
        else:
            yield from sentences


def totals(markdown: str) -> Iterator[Statement]:
    """The stated size of the whole dataset, named by its noun. Several sizes are of several things."""
    found = [
        Statement(name=match["name"], number=match["number"], is_share=False, words=match["words"], line=line)
        for inline in _inlines(_tree(markdown))
        for sentence, line in _sentences(inline)
        if (match := _TOTAL.match(flowing := " ".join(sentence.split())))
        and not _NOT_ABOUT_THESE_ROWS.search(flowing, 0, match.end())
        and not _OF_A_PART.search(flowing, 0, match.end() + 20)
        and not re.match(r",? and \d", flowing[match.end() :])
    ]
    yield from found[:1] if len({statement.number for statement in found}) == 1 else ()


def _tree(markdown: str, extensions: Iterable[str] = ()) -> "SyntaxTreeNode":
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    return SyntaxTreeNode(MarkdownIt("commonmark").enable(extensions).parse(markdown))


def _inlines(node: "SyntaxTreeNode") -> list["SyntaxTreeNode"]:
    return [one for one in node.walk() if one.type == "inline"]


def _text(inline: "SyntaxTreeNode") -> str:
    pieces = (one for one in inline.walk() if one.type in ("text", "code_inline", "softbreak", "hardbreak"))
    return "".join("\n" if one.type.endswith("break") else one.content for one in pieces)


def _sentences(inline: "SyntaxTreeNode") -> Iterator[tuple[str, int]]:
    line = inline.map[0] if inline.map else 0
    for sentence in re.split(r"(?<=[.!?]\s)", _text(inline)):
        if len(sentence) <= _LONGEST_SENTENCE:
            yield sentence, line
        line += sentence.count("\n")


def _in_sentence(sentence: str, line: int) -> Iterator[Statement]:
    flowing = sentence.replace("\n", " ")
    if not re.search(r"\d", flowing):
        return
    for form, is_plain in _FORMS:
        for match in re.finditer(form, flowing, re.I):
            if _NOT_ABOUT_THESE_ROWS.search(flowing, 0, match.end()):
                continue
            if _FILE_FOLLOWS.match(flowing, match.end("name")) or _FILE_PRECEDES.search(flowing, 0, match.start()):
                continue  # the figure is of several files
            leads_with_number = match.start() == match.start("number")
            # "We dropped 12 rows in a.csv" is about some of its rows.
            is_whole = not leads_with_number or bool(_STARTS_A_CLAUSE.search(flowing[: match.start()]))
            yield Statement(
                name=match["name"],
                number=match["number"],
                is_share="percent" in match.groupdict(),
                words=match[0] + (")" if match[0].count("(") > match[0].count(")") else ""),
                line=line + sentence.count("\n", 0, match.start("number")),
                is_plain=is_plain and is_whole,
            )


def _in_table(table: "SyntaxTreeNode") -> Iterator[Passage]:
    rows = [row for row in table.walk() if row.type == "tr"]
    heading, *body = [[_text(cell).strip() for cell in _inlines(row)] for row in rows]
    by_column: list[Passage] = [[] for _ in heading]
    by_row: list[Passage] = []
    for row, cells in zip(rows[1:], body, strict=True):
        line = row.map[0] if row.map else 0
        by_row.append([])
        for at, (title, cell) in enumerate(zip(heading, cells, strict=False)):
            match = re.fullmatch(_COUNT, cell) or re.fullmatch(_SHARE, cell)
            if not match:
                continue
            is_share = "percent" in match.groupdict()
            words = f"{cells[0]}, {title}: {cell}" if at else f"{title}: {cell}"
            is_plain = bool(title and not is_share and _COUNTED_COLUMN.fullmatch(title))
            said = Statement(name=title, number=match["number"], is_share=is_share, words=words, line=line)
            by_row[-1].append(said)
            by_column[at].append(replace(said, name=cells[0], is_plain=is_plain, within=title))
    yield from by_column
    if len(by_row) == 1:  # several such rows compare this dataset with others
        yield by_row[0]
