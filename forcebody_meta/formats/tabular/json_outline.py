"""Finds the tables in a JSON file that is one object: its lists of records, or a shape that pandas writes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from forcebody_meta.core.vocabulary import split_role

from .json_cursor import Cursor

SPLITS = "splits"  # as `orient`
SPLIT_COLUMN = "split"

_PART_OF_A_SPLIT = re.compile(r"(?<![a-z])(x|y|labels?|targets?|loss(es)?|acc|metrics|scores?)(?![a-z])", re.I)
_DEEPEST_LIST = 3  # in keys
_MOST_ENTRIES = 200  # of one object, that are looked into
_MANY_KEYS = 20  # so many like entries are rows, whatever their keys look like
_MOST_DATA_LEFT = 0.2  # of a file's text, in lists that hold no records
_SCALARS = {str, int, float, bool, type(None)}


@dataclass
class Node:
    """A value in outline."""

    kind: type
    characters: int = 0
    length: int = 0
    items: set[type] = field(default_factory=set)  # of a list's items, or of an object's values
    entries: dict[str, "Node"] = field(default_factory=dict)  # the first of an object
    columns: frozenset[str | int] = frozenset()  # of a list's first item: its keys, or its positions

    @property
    def is_records(self) -> bool:
        """A list of objects, or objects under their ids."""
        return self.items == {dict} and (self.kind is list or _are_ids(self.entries))


def outline(cursor: Cursor, depth: int = 0) -> Node:
    opening, start = cursor.peek(), cursor.position
    if opening == "[":
        node = Node(list)
        for _ in cursor.items():
            item = cursor.value()
            node.items.add(type(item))
            if not node.length and isinstance(item, dict | list):
                node.columns = frozenset(item if isinstance(item, dict) else range(len(item)))
            node.length += 1
    elif opening == "{" and depth < _DEEPEST_LIST:
        node = Node(dict)
        for key in cursor.entries():
            if node.length < _MOST_ENTRIES:
                node.entries[key] = outline(cursor, depth + 1)
            node.items.add(node.entries[key].kind if key in node.entries else type(cursor.value()))
            node.length += 1
    else:
        node = Node(type(cursor.value()))
    node.characters = cursor.position - start
    return node


def tables_in(root: Node) -> list[dict[str, str]]:
    """The reading keys of each table. None where the object is best kept whole, as one record."""
    parts = dict(_parts(root, ""))
    lists = [name for name, node in parts.items() if node.is_records]
    if splits := _splits(root):
        return [{"orient": SPLITS}, *({"records": name} for name in lists if name not in splits)]
    if (orient := _orient(root)) and (orient == "table" or not lists or root.is_records or root.length > _MANY_KEYS):
        return [{"orient": orient}]
    other_data = sum(node.characters for node in parts.values() if node.kind is list and not node.is_records)
    if other_data > _MOST_DATA_LEFT * root.characters or all(parts[name].length < 2 for name in lists):
        return []
    return [{"records": name} for name in lists]


def _splits(root: Node) -> list[str]:
    """The keys of like lists of rows that are named for splits. `train_x` beside `train_y` is a part of each row."""
    named = {key: node for key, node in root.entries.items() if node.kind is list and node.length and split_role(key)}
    if len(set(map(split_role, named))) < 2 or any(_PART_OF_A_SPLIT.search(key) for key in named):
        return []
    widest = max((node.columns for node in named.values()), key=len)
    are_rows = all(
        node.items in ({dict}, {list}) and node.columns and node.columns <= widest for node in named.values()
    )
    return list(named) if are_rows else []


def _parts(node: Node, prefix: str) -> Iterator[tuple[str, Node]]:
    for key, entry in node.entries.items():
        if entry.entries and not entry.is_records:
            yield from _parts(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry


def _orient(root: Node) -> str | None:
    keys, entries = set(root.entries), list(root.entries.values())
    if keys == {"schema", "data"} and "fields" in root.entries["schema"].entries:
        return "table"
    if "data" in keys and root.entries["data"].kind is list and len(keys) > 1:
        if keys - {"index"} in ({"columns", "data"}, {"name", "data"}):
            return "split"
    if root.items == {list} and not any(dict in entry.items for entry in entries):
        lengths = {entry.length for entry in entries}
        are_columns = len(lengths) == 1 and min(lengths) > 1 and not any(map(split_role, keys))
        if are_columns and not (_are_ids(keys) and root.length > min(lengths)):
            return "lists"
    if root.items == {dict}:
        return _orient_of_objects(root)
    return "index" if _are_ids(keys) and len(root.items - {type(None), int}) <= 1 and root.length > 2 else None


def _orient_of_objects(root: Node) -> str | None:
    """Whether the outer keys are the rows' ids, or the inner ones. None where neither is evident."""
    entries = list(root.entries.values())
    inner = list(entries[0].entries)
    is_rectangle = len(inner) > 1 and all(list(entry.entries) == inner for entry in entries)
    if is_rectangle and inner == [str(number) for number in range(len(inner))]:
        return "columns"
    has_inner_ids = is_rectangle and _are_ids(inner)
    if _are_ids(root.entries) != has_inner_ids:
        return "columns" if has_inner_ids else "index"
    if is_rectangle and all(entry.items <= _SCALARS for entry in entries):
        outer_are_typed = all(_is_one_type(entry.items) for entry in entries)
        inner_are_typed = all(_is_one_type({entry.entries[key].kind for entry in entries}) for key in inner)
        if outer_are_typed != inner_are_typed and max(root.length, len(inner)) > 2:
            return "columns" if outer_are_typed else "index"
    if is_rectangle and entries[0].length >= max(_MANY_KEYS, root.length):
        return "columns"
    shared = set(inner).intersection(*(entry.entries for entry in entries))
    return "index" if shared and root.length >= _MANY_KEYS else None


def _is_one_type(kinds: set[type]) -> bool:
    return len({float if kind is int else kind for kind in kinds} - {type(None)}) <= 1


def _are_ids(keys: Collection[str]) -> bool:
    """Numbered alike, as `clip_007` and `clip_012` are, or all file names or digests."""
    if len(keys) < 2:
        return False
    if all(re.fullmatch(r".+\.[A-Za-z]\w{1,3}|[0-9a-f-]{16,}", key) for key in keys):
        return len({key.rpartition(".")[2].lower() if "." in key else "" for key in keys}) == 1
    forms = {re.sub(r"\d+", "0", key) for key in keys}
    return all("0" in form for form in forms) and 2 * len(forms) <= len(keys)
