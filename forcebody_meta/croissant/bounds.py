"""The `range`, `values` and `nan` that a build recorded, back on their fields."""

from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import Field, Release


def with_recorded_bounds(release: Release) -> Release:
    recorded = release.build_info.bounds if release.build_info else {}

    def bounded(owner: Any) -> Any:
        of_owner = recorded.get(owner.name)
        return replace(owner, fields=tuple(_bounded(field, of_owner) for field in owner.fields)) if of_owner else owner

    return replace(
        release, file_sets=tuple(map(bounded, release.file_sets)), record_sets=tuple(map(bounded, release.record_sets))
    )


def _bounded(field: Field, recorded: dict[str, Any]) -> Field:
    """A bound of the wrong form declares nothing."""
    bounds = recorded.get(field.header or field.name, {})
    field = replace(field, parts=tuple(_bounded(part, recorded) for part in field.parts))
    match bounds.get("range"):
        case [int() | float() | None as least, int() | float() | None as greatest]:
            field = replace(field, range=(least, greatest))
    match bounds.get("values"):
        case [*values] if all(isinstance(v, str) for v in values) or all(isinstance(v, int | float) for v in values):
            field = replace(field, values=tuple(values))
    return replace(field, nan=bounds["nan"]) if isinstance(bounds.get("nan"), bool) else field
