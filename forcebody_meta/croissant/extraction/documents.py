"""The records of a JSON, JSON Lines or YAML file. A list of records at the end of some keys is streamed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, BinaryIO, NamedTuple

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.formats.tabular.json_cursor import Cursor
from forcebody_meta.formats.tabular.json_records import json_cursor
from forcebody_meta.formats.tabular.text_stream import Decoding

from .json_paths import EACH, Many, Path, loops_of, record_loop, selected, value_at, values_at

_DEEPEST_LIST = 3  # in keys, when the records that have some columns are looked for


Scopes = tuple[Any, ...]  # a record: the document, then the item of each loop that the record lies in


class Records(NamedTuple):
    scopes: list[Scopes]
    lines: list[int]  # 0 where it is not known
    size: int  # of their text, roughly


class Selection:
    """Which values of a document are records, and where each field lies in them or above them."""

    def __init__(self, paths: Sequence[tuple[Path, int]], columns: Sequence[str], are_nested: bool) -> None:
        """`paths` has the depth of each field's lists. `columns` are keys of the records, wherever those are."""
        self.columns, self.loop = columns, record_loop(paths)
        loops = [(), *loops_of(self.loop)]
        scopes = [max(n for n, loop in enumerate(loops) if path[: len(loop)] == loop) for path, _ in paths]
        self.places = [(n, path[len(loops[n]) :]) for n, (path, _) in zip(scopes, paths, strict=True)]
        self.may_be_columnar = len(columns) > 1 and not are_nested
        self.has_paths = bool(paths)
        self.reads_the_root = 0 in scopes
        self.starts_in_a_list = any(path and type(path[0]) is not str for path, _ in paths)
        # As in {"x": [1, 2], "y": [3, 4]}: each field has a list of its own, and their items pair up.
        self.is_parallel = not self.loop and bool(paths) and all(loops_of(p) and not depth for p, depth in paths)

    def values(self, records: list[Scopes]) -> list[list[Any]]:
        """A list for each path, then for each column."""
        if self.is_parallel:
            return [[record[n] for record in records] for n in range(len(self.places))]
        scopes = {n: list(map(itemgetter(n), records)) for n in {-1, *(n for n, _ in self.places)}}
        at_paths = [values_at(path, scopes[n]) for n, path in self.places]
        return at_paths + [_column(name, scopes[-1]) for name in self.columns]

    def records_of(self, document: Any, path: str, is_one_of_many: bool) -> Iterator[Scopes]:
        if self.is_parallel:
            yield from _paired([_flat(place, document) for _, place in self.places], path)
        elif (
            not self.has_paths and self.may_be_columnar and not is_one_of_many and _is_columnar(document, self.columns)
        ):
            keys = range(len(first)) if type(first := document[self.columns[0]]) is list else first
            yield from (({name: document[name][key] for name in self.columns},) for key in keys)
        elif not self.has_paths:
            yield from ((record,) for record in _with_columns(document, self.columns, is_one_of_many, path))
        elif self.loop[:1] == (EACH,) and type(document) is dict and (is_one_of_many or not _has_records(document)):
            yield from _looped(self.loop, ([document],), [document])
        else:
            yield from _looped(self.loop, (document,), document)


def json_records(path: str, file: BinaryIO, selection: Selection, is_lines: bool) -> Iterator[Records]:
    def of_many(document: Any) -> Iterable[Scopes]:
        return selection.records_of(document, path, True)

    each = None if not selection.loop and not selection.is_parallel else of_many
    with json_cursor(file, Decoding(path, None), keys_are_unique=False) as cursor:
        while first := cursor.peek():
            if first == "[" and not selection.starts_in_a_list:
                yield from (_next_run(cursor, True, each) for _ in cursor.items())
            elif is_lines:
                yield _next_run(cursor, False, each)
            elif _can_stream(selection, first):
                yield from _streamed(cursor, selection.loop)
            else:
                start, scopes = cursor.position, list(selection.records_of(cursor.value(), path, False))
                yield Records(scopes, [0] * len(scopes), cursor.position - start)


def yaml_records(path: str, file: BinaryIO, selection: Selection) -> Iterator[Records]:
    from forcebody_meta.core.yaml_nodes import parse, untyped  # late: `load` seldom needs PyYAML

    try:
        document = _plain(untyped(parse(file.read(), path)[0]))
    except Unreadable as error:
        raise Unreadable(Finding("unreadable-table", error.finding.message, path, error.finding.line)) from None
    are_many = type(document) is list and not selection.starts_in_a_list
    scopes = [
        record
        for item in (document if are_many else [document])
        for record in selection.records_of(item, path, are_many)
    ]
    yield Records(scopes, [0] * len(scopes), file.tell())


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else str(value) if isinstance(value, str) else value


def _next_run(cursor: Cursor, in_a_list: bool, records_of: Callable[[Any], Iterable[Scopes]] | None) -> Records:
    """Without `records_of`, each value is one record."""
    start = cursor.position
    values, lines = cursor.run(in_a_list)
    if records_of is None:
        return Records(list(zip(values, values, strict=True)), lines, cursor.position - start)
    records = [(scopes, line) for value, line in zip(values, lines, strict=True) for scopes in records_of(value)]
    return Records([scopes for scopes, _ in records], [line for _, line in records], cursor.position - start)


def _can_stream(selection: Selection, first: str) -> bool:
    if not selection.loop or selection.reads_the_root:
        return False
    *keys, many = loops_of(selection.loop)[0]
    return many == EACH and all(type(key) is str for key in keys) and first == ("{" if keys else "[")


def _streamed(cursor: Cursor, loop: Path) -> Iterator[Records]:
    first, rest = loop[0], loop[1:]

    def inside(item: Any) -> Iterator[Scopes]:
        return _looped(rest, (None, item), item)

    if first == EACH and cursor.peek() == "[":
        yield from (_next_run(cursor, True, inside if rest else None) for _ in cursor.items())
    elif first == EACH and cursor.peek() == "{":
        for _ in cursor.entries():
            start, line, scopes = cursor.position, cursor.line, list(inside(cursor.value()))
            yield Records(scopes, [line] * len(scopes), cursor.position - start)
    elif cursor.peek() == "{":
        for key in cursor.entries():
            if key == first:
                yield from _streamed(cursor, rest)
            else:
                cursor.skip()
    else:
        cursor.skip()


def _looped(loop: Path, scopes: Scopes, value: Any) -> Iterator[Scopes]:
    if not loop:
        yield scopes
        return
    at, many = next((at, segment) for at, segment in enumerate(loop) if isinstance(segment, Many))
    for item in selected(many, value_at(loop[:at], value)):
        yield from _looped(loop[at + 1 :], (*scopes, item), item)


def _flat(path: Path, document: Any) -> list[Any]:
    loop = loops_of(path)[-1]
    return [value_at(path[len(loop) :], scopes[-1]) for scopes in _looped(loop, (), document)]


def _paired(lists: list[list[Any]], path: str) -> Iterator[Scopes]:
    if len(lengths := sorted(set(map(len, lists)))) > 1:
        message = f"The fields' paths select {lengths[0]:,} and {lengths[-1]:,} values, which do not pair up."
        raise Unreadable(Finding("bad-source", message, path, fix="Give each list a record set of its own."))
    return zip(*lists, strict=True)


def _is_columnar(document: Any, columns: Sequence[str]) -> bool:
    """Whether each column is a list, or an object by row label as pandas writes it, and all have the same rows."""
    values: list[Any] = [document.get(name) for name in columns] if type(document) is dict else [None]
    if all(type(column) is list for column in values):
        return len(set(map(len, values))) == 1
    return all(type(column) is dict and column.keys() == values[0].keys() for column in values)


def _has_records(document: dict[str, Any]) -> bool:
    return bool(document) and all(type(value) is dict for value in document.values())


def _column(name: str, records: list[Any]) -> list[Any]:
    """A name such as `a.b` or `a/b` reaches into an object, unless a key is spelt so."""
    values = values_at((name,), records)
    keys = tuple(re.split("[/.]", name))
    if len(keys) == 1:
        return values
    nested = values_at(keys, records)
    return [deep if value is None else value for value, deep in zip(values, nested, strict=True)]


def _with_columns(document: Any, columns: Sequence[str], is_one_of_many: bool, path: str) -> list[Any]:
    """The document itself, or the records inside it that have more of the columns."""
    if is_one_of_many or type(document) is not dict:
        return [document]
    candidates = [[document], *_record_lists(document, _DEEPEST_LIST)]
    fits = [
        sum(any(value is not None for value in _column(name, candidate)) for name in columns)
        for candidate in candidates
    ]
    best = [candidate for candidate, fit in zip(candidates, fits, strict=True) if fit == max(fits)]
    if len(best) > 1 and max(fits) > fits[0]:
        message = "Several of its lists have the columns of the record set, and nothing says which is meant."
        raise Unreadable(Finding("unclear-source", message, path, fix="Name the list with `jsonPath`."))
    return best[0]


def _record_lists(value: Any, depth: int) -> Iterator[list[Any]]:
    if type(value) is list and value and all(type(item) is dict for item in value):
        yield value
        for key in dict.fromkeys(key for item in value for key, part in item.items() if type(part) is list and depth):
            yield from _record_lists(
                [child for item in value if type(item.get(key)) is list for child in item[key]], depth - 1
            )
    elif type(value) is dict and depth:
        if len(value) > 1 and _has_records(value):
            yield list(value.values())
        for item in value.values():
            yield from _record_lists(item, depth - 1)
