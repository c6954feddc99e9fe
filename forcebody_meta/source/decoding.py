"""From a source's document to its SourceSpec: short forms are spelt out, and msgspec does the rest."""

from typing import Any

import msgspec

from forcebody_meta.core.model import Json
from forcebody_meta.core.resources import bundled_json
from forcebody_meta.core.text import as_list

from .specs import READING_KEYS, SourceSpec

# By the name of a definition in the schema: the key for which a lone text stands. Elsewhere, the required one.
_MAIN_KEYS = {
    "agent": "name",
    "table": "path",
    "arrays": "glob",
    "files": "description",
    "column": "description",
    "field": "description",
}
# By the same names: the keys that stand among an entry's others in YAML, and under `reading` in its spec.
_READING_KEYS = {"table": READING_KEYS, "arrays": READING_KEYS - {"format", "records"}}
# These reach the outputs as they were written, as one text or as a list.
_AS_WRITTEN = {"languages", "same_as", "rai", "anonymous", "accept"}


def decode_source(document: Json) -> SourceSpec:
    """The document is valid: a draft, or what validation has left of a file."""
    schema = bundled_json("metadata/source.schema.json")
    return msgspec.convert(_long_form(document, schema, schema["$defs"]), SourceSpec)


def _long_form(value: Any, rules: Json, definitions: Json) -> Any:
    name = rules.get("$ref", "").rpartition("/")[2]
    rules = definitions.get(name, rules)
    types = as_list(rules.get("type"))
    is_mapping = isinstance(value, dict) and isinstance(rules.get("additionalProperties"), dict)
    # An axis has one size, a list of them, or a column.
    if "array" in types and "integer" not in types and not is_mapping:
        return [_long_form(item, rules.get("items", {}), definitions) for item in as_list(value)]
    main_key = _MAIN_KEYS.get(name) if name else next(iter(rules.get("required", ())), None)
    if main_key and isinstance(value, str):
        value = {main_key: value} if value else {}
    if not isinstance(value, dict) or not rules:
        return value
    known, others = rules.get("properties", {}), rules.get("additionalProperties")
    entry = {}
    for key, item in value.items():
        if key in known:
            # msgspec takes only a plain str as the name of a field.
            entry[str(key)] = item if key in _AS_WRITTEN else _long_form(item, known[key], definitions)
        else:
            entry[key] = _long_form(item, others, definitions) if isinstance(others, dict) else item
    if name in _READING_KEYS:
        entry["reading"] = {key: entry.pop(key) for key in list(entry) if key in _READING_KEYS[name]}
    return entry
