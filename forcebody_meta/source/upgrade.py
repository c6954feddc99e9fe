"""Gives a source of format 1 the keys with which it means the same in format 2. docs/upgrading.md lists them."""

from forcebody_meta.core.model import Json

NEWEST_FORMAT = 2
_OLD_DEFAULTS: dict[str, Json] = {
    "dataset": {"citation": ""},
    "hosting": {"clone": "tag"},
    "outputs": {"variables": False, "statistics": False, "recordings": False},
    "card": {"media": False},
}


def upgraded(document: Json) -> Json:
    """The document has its short forms spelt out. A key that it sets itself stays."""
    if document.get("format") != 1:
        return document
    tables = {
        name: table | {"types": table.get("types", "simple")} for name, table in document.get("tables", {}).items()
    }
    for section, keys in _OLD_DEFAULTS.items():
        document = document | {section: keys | document.get(section, {})}
    return document | ({"tables": tables} if tables else {})
