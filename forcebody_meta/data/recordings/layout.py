"""What a recording holds, as plain data that is cheap to compare, send and cache."""

import functools
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from forcebody_meta.core.person_names import redacted_label
from forcebody_meta.core.personal import redacted
from forcebody_meta.formats.recording import Damaged, File, Stated

from .access import describe


class Layout(NamedTuple):
    """Files of one kind differ in `sizes` but share `outline`, so the long part is stored once."""

    outline: str  # JSON: name, dtype and number of axes of each field
    sizes: tuple[int, ...]  # of every axis, in that order
    stated: str = ""  # JSON: what the file says of its fields, by name
    doubts: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # the parts that no field gives

    def said(self) -> dict[str, Stated]:
        return parse_stated(self.stated)

    def fields(self) -> Iterator[tuple[str, str, tuple[int, ...]]]:
        at = 0
        for name, dtype, axes in parse_outline(self.outline):
            yield name, dtype, self.sizes[at : at + axes]
            at += axes


@functools.lru_cache(maxsize=256)
def parse_outline(outline: str) -> list[tuple[str, str, int]]:
    return [(name, dtype, axes) for name, dtype, axes in json.loads(outline)]


@functools.lru_cache(maxsize=256)
def _outline(names: Sequence[str], dtypes: tuple[str, ...], axes: tuple[int, ...]) -> str:
    if len(set(names)) < len(names):
        raise Damaged("two of its members have one name")
    return json.dumps(list(zip(names, dtypes, axes, strict=True)))


@functools.lru_cache(maxsize=256)
def parse_stated(stated: str) -> dict[str, Stated]:
    """Every output takes a file's units, descriptions and labels from here, so here they are filtered."""
    return {
        name: said._replace(
            unit=redacted(said.unit),
            description=redacted(said.description),
            meanings=redacted(said.meanings),
            channels=tuple(map(redacted_label, said.channels)),
        )
        for name, said in parse_stated_unfiltered(stated).items()
    }


def parse_stated_unfiltered(stated: str) -> dict[str, Stated]:
    """Only for the searches."""
    said = json.loads(stated or "{}")
    return {name: Stated(*map(_hashable, parts)) for name, parts in said.items()}


def _hashable(part: Any) -> Any:
    return tuple(part) if isinstance(part, list) else part


@functools.lru_cache(maxsize=256)
def _stated(said: tuple[tuple[str, Stated], ...]) -> str:
    return json.dumps(dict(said)) if said else ""


_shared = functools.lru_cache(maxsize=256)(Layout)  # a worker then sends equal ones only once in a batch


def read_layout(file: File) -> Layout:
    """Raises Damaged or NeedsExtra."""
    names, forms, stated, doubts, left_out = describe(file)
    shapes = list(map(itemgetter(1), forms))
    outline = _outline(names, tuple(map(itemgetter(0), forms)), tuple(map(len, shapes)))
    return _shared(outline, tuple(chain.from_iterable(shapes)), _stated(tuple(stated.items())), doubts, left_out)
