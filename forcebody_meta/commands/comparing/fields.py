"""What differs between two lists of fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from forcebody_meta.core.model import Field, shape_text

_MEANING = ("unit", "frame", "mask", "flag", "skeleton")


@dataclass
class FieldChanges:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: dict[str, str] = field(default_factory=dict)


def compare_fields(old: Sequence[Field], new: Sequence[Field]) -> FieldChanges:
    before, after = ({f.header or f.name: f for top in fields for f in top.with_descendants()} for fields in (old, new))
    changes = FieldChanges(
        [name for name in after if name not in before], [name for name in before if name not in after]
    )
    for name in (name for name in after if name in before):
        was, now = (
            {"dtype": f.dtype, "shape": shape_text(f.shape), **{key: getattr(f, key) for key in _MEANING}}
            for f in (before[name], after[name])
        )
        if differing := [
            f"{key} {was[key]} to {now[key]}" for key in was if was[key] and now[key] and was[key] != now[key]
        ]:
            changes.changed[name] = ", ".join(differing)
    return changes
