"""A nested column as its innermost parts. mlcroissant files each under the struct just above it, however deep."""

from collections.abc import Iterator, Sequence
from typing import Any

from forcebody_meta.core.model import Field, Json


def leaves(field: Field) -> Iterator[Field]:
    return (own for own in field.with_descendants() if not own.parts)


def keys(field: Field) -> Iterator[str]:
    """Those that it has in mlcroissant's record."""
    if not field.parts:
        yield field.id
    yield from (own.id for own in field.with_descendants() if not all(part.parts for part in own.parts))


def our_leaves(fields: Sequence[Field], row: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(leaf for field, value in zip(fields, row, strict=True) for leaf in _ours(field, value))


def _ours(field: Field, value: Any) -> Iterator[Any]:
    if not field.parts:
        yield value
    for part in field.parts:
        inner = _under(part.name.removeprefix(f"{field.name}."), value)
        is_blank_list = inner is None and field.shape and not part.parts
        yield from [[None]] if is_blank_list else _ours(part, inner)  # mlcroissant gives one empty item for that


def _under(key: str, value: Any) -> Any:
    return [_under(key, item) for item in value] if isinstance(value, list) else value and value.get(key)


def their_leaves(fields: Sequence[Field], record: Json) -> tuple[Any, ...]:
    return tuple(leaf for field in fields for leaf in _theirs(field, record))


def _theirs(field: Field, record: Json) -> Iterator[Any]:
    holder = record.get(field.id)
    if not field.parts:
        yield holder
    for part in field.parts:
        if part.parts:
            yield from _theirs(part, record)
        else:
            yield [item.get(part.id) for item in holder] if isinstance(holder, list) else (holder or {}).get(part.id)
