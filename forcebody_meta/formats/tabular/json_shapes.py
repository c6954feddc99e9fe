"""The shape that the JSON values under one key share, from all of them."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pyarrow as pa

from forcebody_meta.core import limits

_KINDS = {str: "text", bool: "boolean", int: "integer", float: "float", list: "list", dict: "struct"}
_ARROW = {"text": pa.string(), "boolean": pa.bool_(), "integer": pa.int64(), "float": pa.float64()}
_EXACT_AS_FLOAT = 2**53
_MOST_KEYS = 1000  # an object with more is a mapping, whose keys are data


@dataclass
class Shape:
    kinds: set[str] = field(default_factory=set)
    largest: int = 0  # of its integers, without the sign
    items: "Shape | None" = None
    keys: dict[str, "Shape"] = field(default_factory=dict)

    @property
    def is_nested(self) -> bool:
        return bool(self.kinds & {"list", "struct"})

    def add(self, values: list[Any], depth: int = 0) -> None:
        if depth > limits.NESTING:
            raise RecursionError(f"it is nested more than {limits.NESTING} levels deep")
        types = set(map(type, values)) - {type(None)}
        self.kinds |= {_KINDS[kind] for kind in types}
        if int in types:
            self.largest = max(self.largest, *(abs(value) for value in values if type(value) is int))
        if list in types:
            self.items = self.items or Shape()
            self.items.add(list(chain.from_iterable(v for v in values if type(v) is list)), depth + 1)
        if dict in types and len(self.keys) <= _MOST_KEYS:
            by_key: dict[str, list[Any]] = {}
            for key, item in chain.from_iterable(v.items() for v in values if type(v) is dict):
                by_key.setdefault(key, []).append(item)
            for key, items in by_key.items():
                self.keys.setdefault(key, Shape()).add(items, depth + 1)

    def merge(self, other: "Shape") -> None:
        self.kinds |= other.kinds
        self.largest = max(self.largest, other.largest)
        if other.items:
            self.items = self.items or Shape()
            self.items.merge(other.items)
        for key, shape in other.keys.items():
            self.keys.setdefault(key, Shape()).merge(shape)

    def plan(self) -> Any:
        """The shape as plain data: a kind, a list of one plan, or plans by key. `json` stands where no type fits."""
        if self.kinds == {"list"} and self.items:
            return [self.items.plan()]
        if self.kinds == {"struct"} and 0 < len(self.keys) <= _MOST_KEYS:
            return {key: shape.plan() for key, shape in self.keys.items()}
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
