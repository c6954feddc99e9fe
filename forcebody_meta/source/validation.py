"""Gives YAML scalars the types that a JSON Schema asks for, and reports every mistake with its line."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import as_list, nearest, shown, suggest
from forcebody_meta.core.yaml_nodes import NUMBER, Located, Node, line_of, untyped
from forcebody_meta.data.tables.dates import DATELIKE, fitting_formats

_TRUTH = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_NULL = ("", "~", "null")
_TYPE_WORDS = {
    "string": "text",
    "array": "a list",
    "object": "keys with values",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def validated(root: Node, schema: Json, file: str) -> tuple[Any, list[Finding]]:
    """The document less its invalid parts, so that later stages can still report their own mistakes."""
    import jsonschema  # late: it is slow to import

    document = _typed(root, schema, schema)
    findings = []
    doomed: list[tuple[Any, ...]] = []
    for error in jsonschema.Draft202012Validator(schema).iter_errors(document):
        for path, code, message, fix in _explained(error):
            findings.append(Finding(code, message, file, line=_line(root, path), field=_dotted(path) or None, fix=fix))
            doomed.append(path)
    for path in sorted(set(doomed), key=lambda p: (len(p), p[-1] if p and isinstance(p[-1], int) else 0), reverse=True):
        if path:
            parent = document
            for step in path[:-1]:
                parent = parent[step]
            if isinstance(parent, list) or path[-1] in parent:
                del parent[path[-1]]
    return document if isinstance(document, dict) else {}, sorted(set(findings), key=lambda f: (f.line or 0, f.message))


def _typed(node: Node, rules: Json, schema: Json) -> Any:
    if "$ref" in rules:
        rules = schema["$defs"][rules["$ref"].rpartition("/")[2]]
    types, value = as_list(rules.get("type")), node.value
    if isinstance(value, list):
        return [_typed(item, rules.get("items", {}), schema) for item in value]
    if isinstance(value, dict):
        if "additionalProperties" not in rules:
            return untyped(node)
        known = rules.get("properties", {})
        others = rules["additionalProperties"] or {}
        return {
            key: _typed(item, known.get(key, others), schema)
            for key, item in value.items()
            if not (key in known and item.plain and item.value in _NULL)  # an empty key is as good as none
        }
    if "boolean" in types and value.lower() in _TRUTH:
        return _TRUTH[value.lower()]
    if {"integer", "number"} & set(types) and NUMBER.fullmatch(value) and ("number" in types or "." not in value):
        return json.loads(value)
    if rules.get("format") == "date" and DATELIKE.fullmatch(value) and len(formats := fitting_formats([value])) == 1:
        value = datetime.strptime(value, formats[0]).date().isoformat()  # another spelling, but only one reading
    text = Located.at(value, node.line)
    is_list_of_words = "array" in types and ("string" not in types or "enum" in rules.get("items", {}))
    return [text] if is_list_of_words else text


def _explained(error: Any) -> Iterator[tuple[tuple[Any, ...], str, str, str]]:
    path: tuple[Any, ...] = tuple(error.absolute_path)
    rules: Any = error.schema
    given: Any = error.instance
    wanted: Any = error.validator_value
    name = f"`{_dotted(path)}`" if path else "The file"
    if error.validator == "additionalProperties":
        for key in (key for key in given if key not in rules["properties"]):
            fix = suggest(key, rules["properties"])
            if "\u00a0" in key:
                fix = "It holds a no-break space. Type a plain one."
            elif " " in key and not nearest(key, rules["properties"]):
                fix = "Inside { }, put text that holds a comma in quotes."
            yield (*path, key), "unknown-key", f"`{_dotted((*path, key))}` is no known key.", fix
    elif error.validator == "required":
        unknown = [key for key in given if key not in rules["properties"]]
        for key in wanted:
            if key not in given and not any(nearest(other, rules["properties"]) == key for other in unknown):
                fix = f"Add it. {rules['properties'][key].get('description', '')}"
                yield (*path, key), "missing-key", f"`{_dotted((*path, key))}` is missing.", fix
    elif error.validator == "type":
        expected = " or ".join(_TYPE_WORDS[kind] for kind in as_list(wanted))
        actual = (
            "a list" if isinstance(given, list) else "keys with values" if isinstance(given, dict) else shown(given)
        )
        spaces = "A no-break space stands in it. Type a plain one." if "\u00a0" in str(given) else ""
        yield path, "invalid-value", f"{name} must be {expected}, not {actual}.", spaces
    elif error.validator == "enum":
        yield path, "invalid-value", f"{name} cannot be {shown(given)}.", suggest(str(given), map(str, wanted))
    elif error.validator == "pattern":
        is_key = "propertyNames" in error.absolute_schema_path
        message = f"{shown(given)} in {name} is not {rules['patternErrorMessage']}."
        yield (*path, given) if is_key else path, "invalid-value", message, ""
    else:
        yield path, "invalid-value", f"{name}: {error.message}.", ""


def _dotted(path: Sequence[Any]) -> str:
    return ".".join(map(str, path))


def _line(root: Node, path: Sequence[Any]) -> int | None:
    node, line = root, root.line
    for step in path:
        if isinstance(node.value, dict) and step in node.value:
            line = line_of(next(key for key in node.value if key == step)) or line
            node = node.value[step]
        elif isinstance(node.value, list) and isinstance(step, int):
            node = node.value[step]
            line = node.line
    return line
