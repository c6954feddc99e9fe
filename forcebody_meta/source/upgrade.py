"""The one migration of stored sources. The rest of the code knows only the newest format."""

from collections.abc import Iterator

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.yaml_nodes import Node, line_of

NEWEST_FORMAT = 2
# Each key that a stored source may have and the schema does not, with what holds in its place. `*` is any name.
_RETIRED_KEYS = {
    "hosting.clone": "mlcroissant clones the version's branch.",
    "outputs.recordings": "Every set of recordings has its fields in SCHEMA.",
    "outputs.variables": "The fields of recordings are listed in croissant.json.",
    "tables.*.types": "Every column keeps its type. For JSON text, give a nested column `type: text`.",
}


def upgrade(root: Node, file: str) -> list[Finding]:
    """Changes the parsed source in place, before it is validated. Returns a note for each change."""
    return [
        Finding("retired-key", f"`{key}` has no effect. {instead}", file, line=line, field=key, fix="Remove it.")
        for pattern, instead in _RETIRED_KEYS.items()
        for key, line in _remove(root, pattern.split("."))
    ]


def _remove(node: Node, steps: list[str], prefix: str = "") -> Iterator[tuple[str, int | None]]:
    """Yields the dotted name and the line of each key that it removes."""
    if not isinstance(node.value, dict):
        return
    for key in [key for key in node.value if steps[0] in ("*", key)]:
        if len(steps) > 1:
            yield from _remove(node.value[key], steps[1:], f"{prefix}{key}.")
        else:
            del node.value[key]
            yield prefix + key, line_of(key)
