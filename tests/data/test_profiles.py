"""The profile pass, held against plain NumPy. All data is synthetic."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from helpers import npz, write
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from forcebody_meta.core import limits
from forcebody_meta.data.profiles import measure, passes
from forcebody_meta.data.profiles.columns import profile_table, rows_where
from forcebody_meta.data.profiles.files import ProfilePlan, Task
from forcebody_meta.data.recordings.opening import locate
from forcebody_meta.data.scan.scanner import request, scan
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.arrays import npz_values
from forcebody_meta.storage.local import LocalStore


def profile(folder, pool=None, **plan):
    store = LocalStore(folder)
    facts = scan([request(store, path, ()) for path in store.files])
    return passes.profile_set(
        [Task(locate(store, path), facts[path].layout) for path in store.files], ProfilePlan(**plan), pool
    )


def packed(**fields):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **fields)
    return buffer.getvalue()


@settings(max_examples=60)
@given(st.data())
def test_a_measure_is_what_numpy_gives_however_it_is_cut_and_masked(data):
    shape = data.draw(arrays.array_shapes(min_dims=1, max_dims=3, max_side=6))
    odd = st.sampled_from([np.nan, np.inf, -np.inf, 0])
    values = data.draw(arrays.arrays("f4", shape, elements=st.floats(-50, 50, width=32) | odd))
    mask = data.draw(arrays.arrays(bool, shape[: data.draw(st.integers(1, len(shape)))]))
    cut, width = data.draw(st.integers(0, len(values))), values[0].size
    found = measure.measure([values[:cut], values[cut:]], width, mask)
    claimed = np.broadcast_to(mask.reshape(mask.shape + (1,) * (values.ndim - mask.ndim)), shape)
    valid = np.ma.array(values.astype(float), mask=~claimed | ~np.isfinite(values)).reshape(-1, width)
    assert found.totals.valid == valid.count()
    assert found.totals.nan == np.isnan(values[claimed]).sum()
    assert found.totals.infinite == np.isinf(values[claimed]).sum()
    assert found.totals.zeros == (values[claimed] == 0).sum()
    assert found.totals.total == pytest.approx(valid.filled(0).sum(), abs=1e-9)
    assert found.channels[measure.LEAST].tolist() == valid.filled(np.inf).min(0).tolist()
    assert found.channels[measure.MEAN] == pytest.approx(valid.mean(0).filled(0), abs=1e-9)
    assert found.channels[measure.SQUARES] == pytest.approx(valid.var(0).filled(0) * valid.count(0), abs=1e-6)
    assert found.digest == measure.measure([values.astype("f8")], width).digest


@pytest.mark.parametrize("save", [npz, packed])
def test_a_member_too_large_to_hold_is_streamed_to_the_same_profile(tmp_path, monkeypatch, save):
    values = np.random.default_rng(0).normal(size=(3000, 4)).round(1)
    write(tmp_path, {"a.npz": save(x=values, ok=values[:, 0] > -1)})
    whole = profile(tmp_path, masks={"x": "ok"}).arrays["x"][0]
    monkeypatch.setattr(npz_values, "_WHOLE_BYTES", 1000)
    monkeypatch.setattr(npz_values, "_BLOCK_BYTES", 777)
    streamed = profile(tmp_path, masks={"x": "ok"}).arrays["x"][0]
    assert streamed.each.valid == whole.each.valid == 4 * (values[:, 0] > -1).sum()
    assert streamed.digests == whole.digests
    assert streamed.channels == pytest.approx(whole.channels, abs=1e-6)


@pytest.mark.parametrize("save", [npz, packed])
@pytest.mark.parametrize("whole_bytes", [1000, 10**6])
def test_a_flipped_bit_is_damage_to_that_field_alone(tmp_path, monkeypatch, save, whole_bytes):
    monkeypatch.setattr(npz_values, "_WHOLE_BYTES", whole_bytes)
    content = bytearray(save(x=np.random.default_rng(0).normal(size=2000), y=np.arange(9)))
    content[zipfile.ZipFile(io.BytesIO(content)).getinfo("x.npy").compress_size // 2] ^= 4
    found = profile(write(tmp_path, {"a.npz": bytes(content)}))
    assert [(one.code, one.file, one.field) for one in found.damage] == [("damaged-array", "a.npz", "x")]
    assert list(found.arrays) == ["y"]


def test_every_kind_of_field_is_profiled_or_named(tmp_path):
    fields = {
        "big_endian": np.arange(6, dtype=">i2").reshape(3, 2),
        "fortran": np.asfortranarray(np.arange(6.0).reshape(3, 2)),
        "records": np.array([(1, 2.5)], [("a", "i4"), ("b", "f8")]),
        "none": np.zeros((0, 3)),
        "no_channels": np.zeros((3, 0)),
        "names": np.array(["a", "b", "a"]),
        "label": b"x",
        "half": np.float16(1.5),
        "pickled": np.array([{}], object),
        "dates": np.array(["2026-01-01"], "M8[D]"),
    }
    found = profile(write(tmp_path, {"a.npz": npz(**fields)}))
    assert found.arrays["big_endian"][0].channels[0, measure.MEAN].tolist() == [2, 3]
    assert found.arrays["fortran"][0].channels[0, measure.MEAN].tolist() == [2, 3]
    assert found.arrays["records.b"][0].each.total == 2.5
    assert found.arrays["none"][0].each.size == found.arrays["no_channels"][0].each.size == 0
    assert found.texts["names"].values[0] == ("a", "b")
    assert {name: column.values[0] for name, column in found.scalars.items()} == {"label": "x", "half": 1.5}
    assert [name for _, name, _ in found.unexamined] == ["pickled", "dates"]


def test_other_formats_give_the_same_profile_up_to_a_limit(tmp_path, monkeypatch):
    h5py = pytest.importorskip("h5py")
    values = np.random.default_rng(0).normal(size=(50, 3))
    write(tmp_path, {"a.npz": npz(x=values, long=np.ones(900))})
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["x"], file["long"] = values, np.ones(900)
    monkeypatch.setattr(limits, "PROFILED_BYTES", 5000)
    found = profile(tmp_path)
    assert found.arrays["x"][0].totals[0].tolist() == found.arrays["x"][0].totals[1].tolist()
    assert [entry[:2] for entry in found.unexamined] == [("b.h5", "long")]


def test_batches_merge_in_order_wherever_they_run(tmp_path, monkeypatch):
    write(tmp_path, {f"{n:02}.npz": npz(x=np.full((4, 2 + n % 2), n), s=n if n % 5 else "?") for n in range(20)})
    monkeypatch.setattr(passes, "_BATCH_COST", 3 * passes._FILE_COST)
    with ThreadPoolExecutor(2) as pool:
        found = profile(tmp_path, pool)
    assert [(one.files == one.each.least).all() for one in found.arrays["x"]] == [True, True]
    assert found.scalars["s"].by_file(20) == [n if n % 5 else "?" for n in range(20)]


def test_a_table_is_profiled_across_its_batches():
    whole = pa.table({"n": [1.5, None, np.inf, -999, 3.0], "t": list("aabac"), "l": [[1], None, [], [2, 7], [7]]})
    table = Table.streamed("t", whole.schema, lambda: whole.to_batches(2))
    found = profile_table(table)
    assert (found["n"].present, found["n"].numbers.infinite, found["n"].numbers.codes) == (4, 1, {-999: 1})
    assert (found["n"].numbers.least, found["n"].numbers.greatest) == (1.5, 3)
    assert found["t"].labels == {"a": 3, "b": 1, "c": 1}
    firsts, rows = rows_where(table, "l", lambda numbers: numbers > 5, 1)
    assert (firsts, len(rows)) == ({3: 7}, 2)
