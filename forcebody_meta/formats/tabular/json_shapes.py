"""The shape that the JSON values under one key share, from all of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pyarrow as pa

from forcebody_meta.core import limits

_KINDS = {str: "text", bool: "boolean", int: "integer", float: "float", list: "list", dict: "struct"}
_ARROW = {"text": pa.string(), "boolean": pa.bool_(), "integer": pa.int64(), "float": pa.float64()}
_EXACT_AS_FLOAT = 2**53
_MOST_KEYS = 1000  # an object with more is a mapping, whose keys are data
_SPARSE, _VERY_SPARSE = 0.5, 0.1  # the share of all keys that an object has, on average
_DEEPEST_TYPED = 16  # Croissant and the card each take two levels for one, and they have a limit too
_DEEPEST_LISTS = 8  # within one another


@dataclass
class Shape:
    kinds: set[str] = field(default_factory=set)
    largest: int = 0  # of its integers, without the sign
    count: int = 0  # of its values, nulls included
    objects: int = 0  # that have a key
    items: "Shape | None" = None
    keys: dict[str, "Shape"] = field(default_factory=dict)

    @property
    def is_nested(self) -> bool:
        return bool(self.kinds & {"list", "struct"})

    @property
    def list_depth(self) -> int:
        return self.items.list_depth + 1 if self.items else 0

    @property
    def has_free_keys(self) -> bool:
        """Whether its objects' keys are data. A struct would give each of them the keys of all."""
        counts = [shape.count for shape in self.keys.values()]
        if self.objects < 2 or len(counts) < 2:
            return False
        share = sum(counts) / (self.objects * len(counts))
        return share <= (_VERY_SPARSE if max(counts) == self.objects else _SPARSE)

    def whole_parts(self, name: str, declared: Collection[str], depth: int = 0) -> Iterator[str]:
        """The dotted names of the objects that are to stay JSON. One whose parts the source names does not."""
        if self.list_depth > _DEEPEST_LISTS:
            yield name
        elif self.items:
            yield from self.items.whole_parts(name, declared, depth + 1)
        is_spelt_out = self.has_free_keys and any(other.startswith(f"{name}.") for other in declared)
        if self.keys and (depth >= _DEEPEST_TYPED or (self.has_free_keys and not is_spelt_out)):
            yield name
        else:
            for key, shape in self.keys.items():
                yield from shape.whole_parts(f"{name}.{key}", declared, depth + 1)

    def add(self, values: list[Any], depth: int = 0) -> None:
        if depth > limits.NESTING:
            raise RecursionError(f"it is nested more than {limits.NESTING} levels deep")
        self.count += len(values)
        types = set(map(type, values)) - {type(None)}
        self.kinds |= {_KINDS[kind] for kind in types}
        if int in types:
            self.largest = max(self.largest, *(abs(value) for value in values if type(value) is int))
        if list in types:
            self.items = self.items or Shape()
            self.items.add(list(chain.from_iterable(v for v in values if type(v) is list)), depth + 1)
        if dict in types and len(self.keys) <= _MOST_KEYS:
            self.objects += sum(1 for value in values if type(value) is dict and value)
            by_key: dict[str, list[Any]] = {}
            for key, item in chain.from_iterable(v.items() for v in values if type(v) is dict):
                by_key.setdefault(key, []).append(item)
            for key, items in by_key.items():
                self.keys.setdefault(key, Shape()).add(items, depth + 1)

    def merge(self, other: "Shape") -> None:
        self.kinds |= other.kinds
        self.count, self.objects = self.count + other.count, self.objects + other.objects
        self.largest = max(self.largest, other.largest)
        if other.items:
            self.items = self.items or Shape()
            self.items.merge(other.items)
        for key, shape in other.keys.items():
            self.keys.setdefault(key, Shape()).merge(shape)

    def plan(self, name: str = "", whole: Collection[str] = ()) -> Any:
        """The shape as plain data: a kind, a list of one plan, or plans by key. `json` stands where no type fits."""
        if self.kinds == {"list"} and self.items and not (name in whole and self.list_depth > _DEEPEST_LISTS):
            return [self.items.plan(name, whole)]
        if self.kinds == {"struct"} and 0 < len(self.keys) <= _MOST_KEYS and name not in whole:
            return {key: shape.plan(f"{name}.{key}", whole) for key, shape in self.keys.items()}
        if self.kinds == {"integer", "float"} and self.largest <= _EXACT_AS_FLOAT:
            return "float"
        [kind] = self.kinds if len(self.kinds) == 1 else ["json" if self.kinds else "text"]
        return kind if kind in _ARROW and self.largest < 2**63 else "json"


def arrow_type(plan: Any) -> Any:
    if isinstance(plan, list):
        return pa.list_(arrow_type(plan[0]))
    if isinstance(plan, dict):
        return pa.struct({key: arrow_type(own) for key, own in plan.items()})
    return _ARROW.get(plan, pa.string())


def untyped_parts(plan: Any, name: str) -> list[str]:
    """The dotted names of the parts that stay JSON text."""
    if isinstance(plan, list):
        return untyped_parts(plan[0], name)
    if isinstance(plan, dict):
        return [part for key, own in plan.items() for part in untyped_parts(own, f"{name}.{key}")]
    return [name] if plan == "json" else []
