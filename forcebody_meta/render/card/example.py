"""One record for the top of the card, short enough to take in at a glance."""

import json
import re
from collections.abc import Iterable
from itertools import islice

from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.text import code_span, counted
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import PICKLED, SINGLE
from forcebody_meta.source.resolve.release import Resolved

from .copies import unnamed_columns
from .front_matter import main_table

_MOST_FIELDS = 14
_MOST_ITEMS = 6
_MOST_CHARACTERS = 240  # of one field
_MORE = "…"


def example_record(resolved: Resolved) -> str:
    """Markdown. None is shown of a gated dataset, whose card is public while its data is not."""
    if any(key.startswith("extra_gated") for key in resolved.spec.card.front_matter):
        return ""
    contents, main = resolved.contents, main_table(resolved)
    return _of_table(main, contents) if main and main.rows else _of_file(contents)


def _of_table(record_set: RecordSet, contents: Contents) -> str:
    table = contents.tables[record_set.name]
    names = table.names[:_MOST_FIELDS]
    [values] = PrivacyFilter.of(contents).rows(table, [_row_to_show(record_set, table)], names)
    record = {
        name: _decoded(value) if name in table.json_text else value for name, value in zip(names, values, strict=True)
    }
    renamed = unnamed_columns(table)
    record = {renamed.get(name, name): value for name, value in record.items()}
    return _shown(f"A row of {code_span(record_set.name)}", record, len(table.names))


def _row_to_show(record_set: RecordSet, table: Table) -> int:
    """Cards are crawled for training text, so a test item is shown only where there is no other."""
    splits = record_set.splits
    if not splits.by or not splits.names:
        return 0
    split = min(splits.names, key=lambda name: (split_role(name) != "train", split_role(name) == "test"))
    return int(queries.has_text(table, splits.by, split).argmax())


def _of_file(contents: Contents) -> str:
    for file_set in contents.release.array_sets:
        path = contents.members[file_set.id][0]
        layout, privacy = contents.facts[path].layout, PrivacyFilter.of(contents)
        forms = {name: (dtype, shape) for name, dtype, shape in layout.fields() if dtype != PICKLED} if layout else {}
        if list(forms) == [SINGLE] and len(file_set.fields) == 1:
            forms = {file_set.fields[0].name: forms[SINGLE]}
        listed = [field.name for field in file_set.fields if field.name in forms]
        record = {"path": privacy.text(path)}
        for name in sorted(listed, key=lambda name: not forms[name][1])[: _MOST_FIELDS - 1]:
            dtype, shape = forms[name]
            record[name] = f"{dtype} {list(shape)}" if shape else dtype
        if listed:
            return _shown(f"A file of {code_span(file_set.name)}, by its types and shapes", record, len(listed) + 1)
    return ""


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value
    except (ValueError, RecursionError):
        return value


def _shown(what: str, record: Json, fields: int) -> str:
    """Each line starts with a quoted name, so that no value can end the fence."""
    lines = [
        f"  {_quoted(name, _MOST_CHARACTERS)}: {_short(value, _MOST_CHARACTERS)}" for name, value in record.items()
    ]
    rest = f", with {len(record)} of its {counted(fields, 'field')}" if fields > len(record) else ""
    return f"{what}{rest}:\n\n```json\n{{\n" + ",\n".join(lines) + "\n}\n```"


def _short(value: object, room: int) -> str:
    """JSON of about that many characters."""
    if isinstance(value, dict):
        room_each = room // min(len(value) or 1, 3)
        pairs = (f"{_quoted(str(key), room_each)}: {_short(item, room_each)}" for key, item in value.items())
        return "{" + _joined(pairs, len(value), room, f'"{_MORE}": "{_MORE}"') + "}"
    if isinstance(value, list | tuple):
        room_each = room // min(len(value) or 1, 3)
        return "[" + _joined((_short(item, room_each) for item in value), len(value), room, f'"{_MORE}"') + "]"
    if isinstance(value, bytes):
        return f'"({counted(len(value), "byte")})"'
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    return _quoted(str(value), room)


def _joined(items: Iterable[str], count: int, room: int, more: str) -> str:
    kept: list[str] = []
    for item in islice(items, _MOST_ITEMS):
        kept.append(item)
        if sum(map(len, kept)) > room:
            break
    return ", ".join(kept if len(kept) == count else [*kept, more])


def _quoted(text: str, room: int) -> str:
    room = max(room, 24)
    quoted = json.dumps(text if len(text) <= room else text[:room].rstrip() + _MORE, ensure_ascii=False)
    return re.sub(r"[^ -_a-~]", lambda found: _printable(found[0]), quoted)


def _printable(character: str) -> str:
    if character == "`":  # three of them would end the block for a tool that looks for no more
        return "\\u0060"
    return character if character.isprintable() else json.dumps(character)[1:-1]
