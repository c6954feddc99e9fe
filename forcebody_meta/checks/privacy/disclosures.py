"""What fields give away by being what they are, such as a column of names. No pattern would find that in a text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from forcebody_meta.core.person_names import has_name_in_path, subject_in_label
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.data.personal_columns import personal_columns
from forcebody_meta.data.recordings.layout import Layout, parse_stated_unfiltered
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import HeaderText
from forcebody_meta.formats.registry import recording_format


class Disclosure(NamedTuple):
    code: str
    message: str
    file: str
    field: str | None = None
    line: int | None = None


@dataclass
class Disclosures:
    """Collects them as a sweep passes by."""

    seen: list[Disclosure] = field(default_factory=list)
    _labelled: dict[str, list[str]] = field(default_factory=dict)  # by Layout.stated, which files of one kind share

    def in_table(self, table: Table) -> None:
        for name, column in personal_columns(table).items():
            if column.row is not None:
                self._add(column.kind, name, *table.cited(column.row))

    def in_paths(self, paths: Iterable[str]) -> None:
        """Only of recordings. A text or a table is often named for a book or a famous person."""
        for path in filter(recording_format, filter(has_name_in_path, paths)):
            self.seen.append(Disclosure("personal-data", f"Its path holds {Personal.NAME}.", path))

    def in_field(self, path: str, name: str, kind: Personal, values: Iterable[object]) -> None:
        if name != "gps_longitude" and any(map(kind.is_in, values)):  # the latitude has said it
            self._add(kind, name, path)

    def in_header(self, path: str, texts: Iterable[HeaderText]) -> None:
        for text in texts:
            if text.admits:
                self.seen.append(
                    Disclosure("personal-data", f"`{text.name}` says it has {text.admits}.", path, text.name)
                )
            elif text.personal:
                self.in_field(path, text.name, text.personal, [text.value])

    def in_labels(self, path: str, layout: Layout) -> None:
        if layout.stated not in self._labelled:
            said = parse_stated_unfiltered(layout.stated).items()
            self._labelled[layout.stated] = [
                name for name, stated in said if any(map(subject_in_label, stated.channels))
            ]
        for name in self._labelled[layout.stated][:1]:
            self.seen.append(
                Disclosure("personal-data", f"The labels of `{name}` start with a person's name.", path, name)
            )

    def _add(self, kind: Personal, name: str, path: str, line: int | None = None) -> None:
        self.seen.append(Disclosure(kind.code, f"`{name}` holds {kind}.", path, name, line))
