"""A column's declared `values` as a Croissant enumeration."""

from forcebody_meta.core.model import Field, Json, RecordSet
from forcebody_meta.core.text import claim, slug
from forcebody_meta.core.vocabulary import CROISSANT_TYPES

_PYTHON_TYPES = {"text": str, "integer": int, "float": float}


def enumeration(record_set: RecordSet, field: Field, column_type: str, taken: set[str]) -> Json | None:
    """`about` names the column, also where a reference to the enumeration would break mlcroissant's join."""
    if column_type not in _PYTHON_TYPES:
        return None
    id = claim(f"{record_set.name}_{slug(field.name)}_values", taken)
    name = f"{id}/name"
    return {
        "@type": "cr:RecordSet",
        "@id": id,
        "name": id,
        "description": f"The values that `{field.name}` of `{record_set.name}` may take.",
        "about": field.id,
        "dataType": "sc:Enumeration",
        "key": {"@id": name},
        "field": [{"@type": "cr:Field", "@id": name, "name": "name", "dataType": CROISSANT_TYPES[column_type]}],
        "data": [{name: value} for value in dict.fromkeys(map(_PYTHON_TYPES[column_type], field.values))],
    }
