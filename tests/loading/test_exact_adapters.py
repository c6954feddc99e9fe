"""No adapter changes a value."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import make, npz
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from forcebody_meta import CannotRun, load, pad_collate
from forcebody_meta.loading.adapters import Adapters, FieldInfo
from forcebody_meta.loading.torch_data import TorchRecords

DTYPES = ["bool", "uint8", "int16", ">i4", "int64", "uint64", "float16", "float32", "float64"]
NUMBERS = st.one_of(
    st.sampled_from([20240117, 1767225600.25, 2**53 + 1, 2**64 - 1, -1, 0.1, True]),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(allow_nan=False),
)
ARRAYS = st.sampled_from(DTYPES).flatmap(
    lambda dtype: arrays(dtype, st.integers(1, 3), elements={"allow_nan": False} if "float" in dtype else None)
)
COLUMNS = st.lists(NUMBERS | st.none(), min_size=1, max_size=4) | st.lists(ARRAYS | st.none(), min_size=1, max_size=3)


class Column(Adapters):
    fields = {"v": FieldInfo("v")}

    def __init__(self, values):
        self.records = [{"v": value} for value in values]

    def __iter__(self):
        return iter(self.records)


def exact(value):
    """As Python's numbers, which compare without rounding."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic | torch.Tensor) else value
    return None if value is pd.NA or value != value else value


@given(COLUMNS, st.booleans())
def test_pad_collate_and_to_torch(values, through_torch):
    records = Column(values).records
    batch = pad_collate(list(TorchRecords(records)) if through_torch else records)
    found = [exact(item) for item in batch["v"]]
    if "v" in batch["lengths"]:
        lengths = batch["lengths"]["v"].tolist()
        assert not any(any(item[length:]) for item, length in zip(found, lengths, strict=True) if item)
        found = [item[:length] if length else None for item, length in zip(found, lengths, strict=True)]
    assert found == list(map(exact, values))


@given(COLUMNS)
def test_to_pandas(values):
    assert list(map(exact, Column(values).to_pandas()["v"])) == list(map(exact, values))


@given(COLUMNS)
def test_to_datasets_gives_the_values_or_refuses(values):
    try:
        found = [record["v"] for record in Column(values).to_datasets()]
    except CannotRun:
        assert len({np.asarray(value).dtype for value in values if value is not None}) > 1
    else:
        assert found == list(map(exact, values))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1767225600.25], torch.float64),
        ([20240117, None], torch.float64),
        ([1, 2], torch.int64),
        ([np.zeros(2, np.uint8), np.array([701.25])], torch.float64),
        ([np.ones(2, np.float32), None], torch.float32),
    ],
)
def test_numbers_that_one_type_holds_become_a_tensor(values, dtype):
    assert pad_collate(Column(values).records)["v"].dtype == dtype


def test_files_of_several_types_share_the_widest(tmp_path):
    files = {"r/a.npz": npz(x=np.zeros(2, np.float32), n=1), "r/b.npz": npz(x=np.array([0.1, 701.25]), n=2.5)}
    make(tmp_path, "arrays: {r: r/*.npz}", files)
    records = load(tmp_path).records("r", fields=["x", "n"])
    for streaming in (False, True):
        assert list(records.to_datasets(streaming)) == [{"x": [0, 0], "n": 1}, {"x": [0.1, 701.25], "n": 2.5}]


def test_nanoseconds_stay_dates_for_torch():
    moments = np.array(["2026-01-01T00:00:00.000000001"], "datetime64[ns]")
    assert TorchRecords([{"v": moments}])[0] == {"v": ["2026-01-01T00:00:00.000000001"]}
