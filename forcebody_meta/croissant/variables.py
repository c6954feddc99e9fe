"""The fields of recordings as schema.org's `variableMeasured`.

As Croissant fields they would need a source, and mlcroissant can extract nothing from such files.
"""

import re

from forcebody_meta.core.model import Field, FileSet, Json, Release, shape_text
from forcebody_meta.core.text import without_empty

_NUMBER = re.compile(r"(float|int|uint)(8|16|32|64)")
_NUMBER_TYPES = {"float": "cr:Float", "int": "cr:Int", "uint": "cr:UInt"}
_OTHER_TYPES = {"bool": "sc:Boolean", "str": "sc:Text", "bytes": "sc:Text", "datetime": "sc:DateTime"}


def variables(release: Release) -> list[Json]:
    return [_variable(file_set, field) for file_set in release.array_sets for field in file_set.fields]


def _variable(file_set: FileSet, field: Field) -> Json:
    sizes = [size if size.isdigit() else "-1" for size in field.shape or ()]
    return without_empty(
        {
            "@type": "sc:PropertyValue",
            "propertyID": f"{file_set.name}/{field.name}",
            "name": field.name,
            "description": field.description,
            "dataType": _data_type(field.dtype),
            "isArray": True if sizes else None,
            "arrayShape": ",".join(sizes),
            "unitText": field.unit,
            # Croissant has no named dimensions, and no type for a complex number or a struct.
            "disambiguatingDescription": f"{field.dtype} {shape_text(field.shape)}".strip(),
        }
    )


def _data_type(dtype: str) -> str | None:
    if number := _NUMBER.fullmatch(dtype):
        return _NUMBER_TYPES[number[1]] + number[2]
    return next((kind for start, kind in _OTHER_TYPES.items() if dtype.startswith(start)), None)
