"""The `range`, `values` and `nan` that a build recorded, back on their fields."""

from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import Field, Release


def with_recorded_bounds(release: Release) -> Release:
    """An edit by hand may have left anything there. What has the wrong form declares nothing."""
    recorded = _entries(release.extension.get("bounds"))

    def bounded(owner: Any) -> Any:
        own = _entries(recorded.get(owner.name))
        return replace(owner, fields=tuple(_bounded(field, own) for field in owner.fields)) if own else owner

    return replace(
        release, file_sets=tuple(map(bounded, release.file_sets)), record_sets=tuple(map(bounded, release.record_sets))
    )


def _entries(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _bounded(field: Field, recorded: dict[str, Any]) -> Field:
    own = _entries(recorded.get(field.header or field.name))
    field = replace(field, parts=tuple(_bounded(part, recorded) for part in field.parts))
    match own.get("range"):
        case [int() | float() | None as least, int() | float() | None as greatest]:
            field = replace(field, range=(least, greatest))
    match own.get("values"):
        case [*values] if all(isinstance(v, str) for v in values) or all(isinstance(v, int | float) for v in values):
            field = replace(field, values=tuple(values))
    return replace(field, nan=own["nan"]) if isinstance(own.get("nan"), bool) else field
