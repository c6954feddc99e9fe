"""The types that a field's values can have, whichever file or notation states them."""

import re
from enum import StrEnum
from functools import cache


class DataType(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"
    TIME = "time"
    DURATION = "duration"
    BINARY = "binary"
    IMAGE = "image"
    STRUCT = "struct"
    MAP = "map"

    @property
    def is_number(self) -> bool:
        return self in (DataType.INTEGER, DataType.FLOAT, DataType.DECIMAL)


_NUMPY_NAMES = {r"u?int\d*": DataType.INTEGER, r"float\d+": DataType.FLOAT, "bool": DataType.BOOLEAN}
# Besides those that are spelt like one of ours or of NumPy's, such as sc:Integer and cr:UInt8.
_CROISSANT_NAMES = {
    **dict.fromkeys(("string", "url"), DataType.TEXT),
    **dict.fromkeys(("number", "double", "boundingbox"), DataType.FLOAT),
    **dict.fromkeys(("audioobject", "videoobject", "mediaobject"), DataType.BINARY),
    "imageobject": DataType.IMAGE,
}
_NOT_CROISSANT = (DataType.DECIMAL, DataType.DURATION, DataType.BINARY, DataType.IMAGE, DataType.STRUCT, DataType.MAP)


@cache
def data_type_named(name: str) -> DataType | None:
    """From one of our names or one of NumPy's."""
    if name in list(DataType):
        return DataType(name)
    return next((kind for pattern, kind in _NUMPY_NAMES.items() if re.fullmatch(pattern, name)), None)


def croissant_data_type(term: str) -> DataType | None:
    """From a `dataType` without its prefix. None for one that gives a meaning and no type, such as `Split`."""
    name = term.lower()
    return None if name in _NOT_CROISSANT else _CROISSANT_NAMES.get(name) or data_type_named(name)
