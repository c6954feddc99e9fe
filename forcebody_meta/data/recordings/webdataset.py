"""A WebDataset sample: the files of one stem make one record, with a field for each extension."""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from forcebody_meta.core import limits
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import SINGLE, Damaged, Description, File, Selection
from forcebody_meta.formats.registry import recording_format

from . import access

_TEXTS = ("txt", "text", "transcript", "caption", "json")
_INTEGERS = ("cls", "cls2", "class", "index", "inx", "id")  # as the webdataset package decodes them
_LONGEST_TEXT = 16 * limits.MIB


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file, names).values(names)


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    return _fields(file, [name]).part(name, selection)


def _fields(file: File, wanted: Collection[str] | None = None) -> Fields:
    fields = Fields()
    for part in sorted([file._replace(format="", companions=()), *file.companions], key=lambda part: part.path):
        name = part.name.partition(".")[2]
        if len(part.content) and (wanted is None or any(f"{key}.".startswith(f"{name}.") for key in wanted)):
            try:
                (_add_recording if recording_format(part.path) else _add_plain)(fields, name, part)
            except Damaged as error:
                raise type(error)(f"`{part.name}`: {error}") from None
    return fields


def _add_recording(fields: Fields, name: str, part: File) -> None:
    """`jpg` is the image itself, and `jpg.width` another of its fields."""
    format, found = recording_format(part.path), access.describe(part)
    for own, (dtype, shape, *_) in zip(found.names, found.forms, strict=True):
        stated = found.stated[own]._asdict() if own in found.stated else {}
        axes, description = " ".join(stated.pop("axes", ())), stated.pop("description", "")
        stated |= {"rate_field": f"{name}.{stated['rate_field']}"} if stated.get("rate_field") else {}
        key = name if format and own == (format.main or SINGLE) else f"{name}.{own}"
        if stated.pop("is_lazy", False):
            fields.add_lazy(key, dtype, shape, partial(access.read_part, part, own), axes, description, **stated)
        else:
            fields.add_unread(key, dtype, shape, partial(_value, part, own), axes, description, **stated)
    fields.doubts += [f"`{part.name}`: {doubt}" for doubt in found.doubts]
    for omitted in found.left_out:
        fields.leave_out(f"{omitted} in `.{name}`")


def _value(part: File, name: str) -> Any:
    return access.read(part, [name])[name]


def _add_plain(fields: Fields, name: str, part: File) -> None:
    extension, size = name.rpartition(".")[2].lower(), len(part.content)
    if extension not in (*_TEXTS, *_INTEGERS) or size > _LONGEST_TEXT:
        what = f"The bytes of the `.{name}` file."
        fields.add_unread(name, np.uint8, [size], lambda: np.frombuffer(part.content[:], np.uint8).copy(), "", what)
        return
    text = part.content[:].decode("utf-8-sig", "replace")
    is_integer = extension in _INTEGERS and text.strip().removeprefix("-").isdecimal() and len(text) < 19
    fields.add(name, int(text) if is_integer else text, "", f"The content of the `.{name}` file.")
    if extension == "json":
        try:
            record = json.loads(text)
        except (ValueError, RecursionError):
            raise Damaged("it is no JSON") from None
        for key, value in record.items() if isinstance(record, dict) else ():
            with suppress(ValueError):  # a ragged list stays in the text
                if not (array := np.asarray(value)).dtype.hasobject:
                    fields.add(f"{name}.{key}", array, "", f"`{key}` in the `.{name}` file.", incidental=True)
