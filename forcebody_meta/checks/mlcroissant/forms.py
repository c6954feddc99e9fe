"""The forms that values take, so that a sample can have one of each."""

import re
from collections.abc import Hashable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .equality import as_mask, is_list, is_text, plain

types = pa.types
_MOST_FORMS_OF_PATH = 50
_SHORT_TEXT = 40  # up to this many bytes, each length is a form, which tells the spellings of a date apart


def first_of_each_form(array: pa.Array) -> Iterator[tuple[Hashable, int]]:
    """Each form, with the first row that has it. The forms of a list or a struct include those of its contents."""
    array = plain(array)
    missing = as_mask(array.is_null(nan_is_null=True))
    forms, rows = np.unique(np.where(missing, -1, _forms(array)).astype(np.int16), return_index=True)
    yield from (((str(array.type), form), row) for form, row in zip(forms.tolist(), rows.tolist(), strict=True))
    if is_list(array.type):
        holders = np.repeat(np.arange(len(array)), _lengths(array))
        yield from ((("item", form), int(holders[row])) for form, row in first_of_each_form(pc.list_flatten(array)))
    elif types.is_struct(array.type):
        for number, part in enumerate(array.flatten()):  # type: ignore[attr-defined]
            yield from (((number, form), row) for form, row in first_of_each_form(part))


def first_of_each_value(array: pa.Array) -> Iterator[tuple[Hashable, int]]:
    encoded = pc.dictionary_encode(plain(array), null_encoding="encode")
    codes, rows = np.unique(encoded.indices.to_numpy(), return_index=True)
    return zip(encoded.dictionary.take(codes).to_pylist(), rows.tolist(), strict=True)


def _lengths(lists: pa.Array) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _forms(array: pa.Array) -> np.ndarray:
    """A small number for each value."""
    kind = array.type
    if is_list(kind):
        return np.minimum(_lengths(array), 2)
    if types.is_boolean(kind):
        return as_mask(array)
    if types.is_integer(kind) or types.is_floating(kind):
        numbers = array.to_numpy(zero_copy_only=False).astype(np.float64)
        size = np.searchsorted([0, 2**7, 2**15, 2**31, 2**53, np.finfo(np.float64).max], np.abs(numbers))
        return size * 4 + (numbers < 0) * 2 + (numbers == np.floor(numbers))
    if is_text(kind):
        length = np.minimum(pc.binary_length(array).fill_null(0).to_numpy(), _SHORT_TEXT)
        if types.is_binary(kind) or types.is_large_binary(kind):
            return np.minimum(length, 1)
        is_digits = as_mask(pc.ascii_is_decimal(array))
        could_be_date = as_mask(pc.ascii_is_decimal(pc.utf8_slice_codeunits(array, 0, 4))) & ~is_digits
        size = np.where(could_be_date, length, np.minimum(length, 1))
        return size * 4 + as_mask(pc.string_is_ascii(array)) * 2 + is_digits
    if types.is_timestamp(kind) or types.is_date(kind):
        moments = array.to_numpy(zero_copy_only=False)
        days = moments.astype("datetime64[D]")
        era = np.searchsorted(np.array(["1678", "1970", "2262"], "datetime64[D]"), days)  # pandas' range, and the epoch
        return era * 4 + (moments == days) * 2 + (moments == moments.astype("datetime64[s]"))
    return np.zeros(len(array), np.int16)


def sample_of_paths(paths: list[str]) -> set[str]:
    """The first and the last, and one of each form: by top folder, depth, extension and the kinds of characters."""
    by_form: dict[Hashable, str] = {}
    for path in paths:
        top, extension = path.rpartition("/")[0].partition("/")[0], path.rpartition("/")[2].partition(".")[2]
        unusual = frozenset(re.sub("[A-Za-z0-9]", "", path)), path.count("/")
        by_form.setdefault((re.sub("[0-9]+", "0", top), extension, unusual), path)
    return {*list(by_form.values())[:_MOST_FORMS_OF_PATH], *paths[-1:]}
