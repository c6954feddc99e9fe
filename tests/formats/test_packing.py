"""The rule for packed values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, integer_dtypes, unsigned_integer_dtypes
from numpy.testing import assert_array_equal

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.packing import Packing


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    stored=arrays(integer_dtypes(sizes=(8, 16, 32)) | unsigned_integer_dtypes(sizes=(8, 16, 32)), 5),
    zero=st.integers(-32768, 65535),
    scale=st.sampled_from([1, -0.5, 0.01]),
    offset=st.sampled_from([0, 273.15]),
)
def test_unpacking_is_plain_arithmetic_and_has_the_described_dtype(stored, zero, scale, offset):
    numbers = stored.tolist()
    packing = Packing(zero=zero, scale=scale, offset=offset, fills=(numbers[0],))
    values = packing.unpack(stored)
    assert_array_equal(values, [np.nan if n == numbers[0] else (n - zero) * scale + offset for n in numbers])
    assert values.dtype == packing.dtype(stored.dtype)
    assert stored.tolist() == numbers


@pytest.mark.parametrize(
    "attributes, stored, values",
    [
        ({}, np.int16([1, 2]), np.int16([1, 2])),
        ({"scale_factor": [0.5], "add_offset": 10}, np.int16([1, 2]), np.float64([10.5, 11])),
        ({"scale_factor": 0.5, "_FillValue": 3}, np.int16(3), np.float64(np.nan)),
        ({"missing_value": [-1, -2]}, np.int8([-1, -2, 3]), np.float64([np.nan, np.nan, 3])),
        ({"_FillValue": -999.9}, np.float32([-999.9, 1]), np.float32([np.nan, 1])),
        ({"_Unsigned": "true"}, np.int8([-1, 1]), np.uint8([255, 1])),
        ({"_Unsigned": "true", "_FillValue": np.int8(-1)}, np.int8([-1, -2]), np.float64([np.nan, 254])),
        ({"scale_factor": "none", "_FillValue": np.nan}, np.int16([1]), np.int16([1])),
    ],
)
def test_cf_attributes(attributes, stored, values):
    assert_array_equal(Packing.from_cf(attributes).unpack(stored), values, strict=True)


def test_wide_integers_keep_their_digits_and_name_their_fill():
    fields, stored = Fields(), np.int64([2**60 + 1, -1])
    fields.add_packed("id", stored.dtype, stored.shape, lambda: stored, Packing(fills=(-1,)))
    assert fields.values(["id"])["id"].tolist() == [2**60 + 1, -1]
    assert fields.description().stated["id"].description == "-1 marks a gap."
