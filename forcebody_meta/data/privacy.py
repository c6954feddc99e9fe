"""The filter that text from the data passes before a person sees it. docs/privacy.md says what it recognises."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.person_names import may_be_name, redacted_label
from forcebody_meta.core.personal import HIDDEN, redacted, redacted_message
from forcebody_meta.core.personal_fields import Personal, field_kind

from .contents import Contents
from .personal_columns import personal_columns, sampled_values
from .recordings.layout import Layout
from .tables.table import Table

_MOST_KNOWN_NAMES = 100_000  # from one column
_NAME_LENGTHS = (4, 3, 2)  # in words. A name of one word may as well be a label, such as May
_WORD = re.compile(r"[^\W\d_]+")
_ONE_PHRASE = re.compile(r"[\w\s^,.'’-]+")
_QUOTED_OR_NUMBER = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.)*(?:'|\.\.\.)|"[^"]*")|\d[\d-]{5,}(?:\.\d+(?:e\+\d+)?)?|\d\.\d{3,}(?:e\+\d+)?"""
)


def personal_fields(layouts: Iterable[Layout]) -> dict[str, Personal]:
    """The fields of these recordings that their format marks, or their name shows, to be about a person."""
    kinds: dict[str, Personal] = {}
    for layout in {(layout.outline, layout.stated): layout for layout in layouts}.values():
        kinds |= {name: kind for name, _, _ in layout.fields() if (kind := field_kind(name))}
        kinds |= {name: Personal(stated.personal) for name, stated in layout.said().items() if stated.personal}
    return kinds


@dataclass
class PrivacyFilter:
    """For one release. It reads a table only if a header there is suspect, and no recording at all."""

    tables: Sequence[Table] = ()
    layouts: Sequence[Layout] = ()

    @classmethod
    def of(cls, contents: Contents) -> "PrivacyFilter":
        layouts = [facts.layout for facts in contents.facts.values() if facts.layout]
        return cls(list(contents.tables.values()), layouts)

    def text(self, text: str) -> str:
        """Any text, such as a file's name. The full names in the release's personal columns are hidden in it too."""
        return self._without_names(redacted(text))

    def rows(self, table: Table, rows: Iterable[int], names: Sequence[str]) -> list[tuple[Any, ...]]:
        """As `table.take`, with `[hidden]` for what is personal, at any depth."""
        hidden = personal_columns(table)

        def filtered(name: str, value: Any) -> Any:
            if name in hidden and value is not None:
                return HIDDEN
            if isinstance(value, dict):
                return {self.text(key): filtered(f"{name}.{key}", item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [filtered(name, item) for item in value]
            return self.text(value) if isinstance(value, str) else value

        return [tuple(map(filtered, names, values)) for values in table.take(rows, names)]

    def hides_column(self, table: Table, name: str) -> bool:
        """If so, nothing that is made of its values may be shown: no range, no chart, no commonest value."""
        return name in personal_columns(table)

    def hides_field(self, name: str) -> bool:
        """The same, for a field of a recording."""
        return name in self._hidden_fields

    def label(self, label: str) -> str:
        """The name of a marker or a channel, which may start with a subject's."""
        return self._without_names(redacted_label(label))

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        """A Finding redacts itself. This also hides the values that it quotes from personal fields."""
        return [self._finding(finding) for finding in findings]

    def _finding(self, finding: Finding) -> Finding:
        texts = [finding.message, finding.fix, *finding.examples]
        mentioned = {finding.field, *re.findall("`([^`]+)`", finding.message), *re.findall(r"(\w+) '", finding.message)}
        if not mentioned.isdisjoint(self._hidden_names) and finding.code not in ("personal-data", "secret"):
            texts = [_QUOTED_OR_NUMBER.sub(HIDDEN, text) for text in texts]
        message, fix, *examples = (self._without_names(redacted_message(text)) for text in texts)
        if (message, fix, *examples) == (finding.message, finding.fix, *finding.examples):
            return finding
        return replace(finding, message=message, fix=fix, examples=tuple(examples))

    @cached_property
    def _hidden_fields(self) -> set[str]:
        return set(personal_fields(self.layouts))

    @cached_property
    def _hidden_names(self) -> set[str]:
        return self._hidden_fields.union(*map(personal_columns, self.tables))

    @cached_property
    def _known_names(self) -> set[frozenset[str]]:
        """Each as the set of its words, so that `Doe, Jane` is found in `jane_doe.c3d`."""
        values = (
            value
            for table in self.tables
            for name, column in personal_columns(table).items()
            if column.kind is Personal.NAME
            for value in sampled_values(table, name, _MOST_KNOWN_NAMES)
        )
        return {frozenset(_WORD.findall(v.lower())) for v in values if isinstance(v, str) and may_be_name(v)}

    def _without_names(self, text: str) -> str:
        if not self._known_names:
            return text
        words = list(_WORD.finditer(text))
        lowered = [word[0].lower() for word in words]

        def is_name(start: int, stop: int) -> bool:
            run = frozenset(lowered[start:stop])
            is_known = len(run) == stop - start and run in self._known_names
            return is_known and bool(_ONE_PHRASE.fullmatch(text, words[start].start(), words[stop - 1].end()))

        pieces, copied, at = [], 0, 0
        while at < len(words):
            length = next((length for length in _NAME_LENGTHS if is_name(at, at + length)), 0)
            if length:
                pieces += [text[copied : words[at].start()], HIDDEN]
                copied = words[at + length - 1].end()
            at += length or 1
        return "".join(pieces) + text[copied:]
