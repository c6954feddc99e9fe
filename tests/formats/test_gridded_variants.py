"""NetCDF and Zarr against xarray, writers that are not our libraries (SciPy, h5netcdf), and stores made by hand."""

import json
import zlib

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io
import xarray as xr
import zarr
from gridded_files import netcdf, stored, weather, zarr_store
from helpers import write
from numpy.testing import assert_allclose, assert_array_equal
from recording_files import opened, saved

from forcebody_meta.data.recordings import access
from forcebody_meta.data.recordings.lazy import LazyArray
from forcebody_meta.formats.gridded import zarr as zarr_reader
from forcebody_meta.formats.gridded.netcdf_classic import require_whole
from forcebody_meta.formats.gridded.zarr_paths import store_roots
from forcebody_meta.formats.recording import Damaged, File, NotSupported

WRITERS = {
    "classic": {"engine": "scipy", "format": "NETCDF3_CLASSIC"},
    "records": {"engine": "netcdf4", "format": "NETCDF3_64BIT", "unlimited_dims": ["time"]},
    "cdf5": {"engine": "netcdf4", "format": "NETCDF3_64BIT_DATA", "unlimited_dims": ["time"]},
    "hdf5": {"engine": "h5netcdf"},
    "deflated": {"engine": "netcdf4", "format": "NETCDF4_CLASSIC", "encoding": {"count": {"zlib": True}}},
}


def opened_store(files):
    (root,) = store_roots(files)
    return opened(root, files[root], {path: files[path] for path in sorted(files) if path != root})


def assert_is_the_weather(description, values, second):
    for name in "temperature", "rain", "count", "height", "lat":
        assert_allclose(np.asarray(values[name]), second[name].values, rtol=1e-6)
        assert description.stated[name].axes == second[name].dims
        assert description.stated[name].unit == second[name].attrs.get("units", "")
    temperature = values["temperature"]
    assert isinstance(temperature, LazyArray) and np.isnan(temperature[1, 2, 3]) and np.isnan(values["rain"][0, 0])
    assert_allclose(temperature[[5, 0, 2], 1:, ::-2], second["temperature"].values[[5, 0, 2], 1:, ::-2], rtol=1e-6)
    assert values["count"].dtype == np.int32 and values["station"].tolist() == ["Aa", "Bö", "", "Dddd"]
    assert_array_equal(values["time_iso"].astype("M8[s]"), second["time"].values)
    assert values["title"] == "Synthetic weather" and values["levels"].tolist() == [1, 2]
    assert not description.doubts and not description.left_out


@pytest.mark.parametrize("name", WRITERS)
def test_netcdf_as_xarray_decodes_it(name, tmp_path):
    content = netcdf(weather(), **WRITERS[name])
    second = xr.load_dataset(write(tmp_path, {"a.nc": content}) / "a.nc", engine=WRITERS[name]["engine"])
    assert_is_the_weather(*opened("a.nc", content), second)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("lost", [5, 300])
def test_a_cut_netcdf_file_is_damaged(name, lost):
    with pytest.raises(Damaged, match="cut short|truncated"):
        opened("a.nc", netcdf(weather(), **WRITERS[name])[:-lost])


@pytest.mark.parametrize("seed", range(30))
def test_any_classic_file_needs_all_but_its_padding(seed):
    random = np.random.default_rng(seed)

    def save(path):
        kind = random.choice(["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
        with netCDF4.Dataset(path, "w", format=str(kind)) as file:
            file.createDimension("n", None)
            file.createDimension("m", random.integers(1, 8))
            for at in range(random.integers(1, 4)):
                dimensions = [("n",), ("m",), ("n", "m")][random.integers(3)]
                variable = file.createVariable(f"v{at}", str(random.choice(["i1", "i2", "f4", "f8"])), dimensions)
                variable.note = "x" * random.integers(1, 9)
                variable[slice(3) if "n" in dimensions else ...] = 1

    content = saved(save, "a.nc")
    require_whole(content)
    with pytest.raises(Damaged, match="cut short"):
        require_whole(content[: -random.integers(4, 40)])


def test_unsigned_bytes_one_record_variable_and_an_old_degree_sign():
    def save(path):
        with scipy.io.netcdf_file(path, "w") as file:
            file.createDimension("n", None)
            variable = file.createVariable("level", "b", ("n",))
            variable[:] = np.array([1, -1, -128], "i1")
            variable._Unsigned, variable.units = "true", b"\xb0C"

    description, values = opened("a.nc", saved(save, "a.nc"))
    assert values["level"][:].tolist() == [1, 255, 128] and description.stated["level"].unit == "°C"


def test_groups_own_types_unwritten_values_and_another_calendar():
    def save(path):
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("n", 3)
            inner = file.createGroup("model/run")
            inner.member = 7
            inner.createVariable("wind", ">f4", ("n",), endian="big")[:2] = [1.5, 2.5]
            time = inner.createVariable("time", "f8", ("n",))
            time[:2], time.units, time.calendar = [58, 59.5], "days since 2001-01-01", "360_day"
            sky = file.createEnumType("u1", "sky_type", {"clear": 0, "cloudy": 1})
            file.createVariable("sky", sky, ("n",))[:] = [1, 0, 1]
            file.createVariable("ragged", file.createVLType("i4", "list"), ("n",))
            pair = np.dtype([("a", "i4"), ("b", "f4")])
            file.createVariable("pair", file.createCompoundType(pair, "pair_type"), ("n",))[:] = np.ones(3, pair)

    content = saved(save, "a.nc")
    description = access.describe(File("a.nc", content))
    values = access.read(File("a.nc", content), ["model/run/time_iso", "model/run@member", "pair"])
    wind = access.read_part(File("a.nc", content), "model/run/wind", (np.arange(3),))
    assert_array_equal(wind, [1.5, 2.5, np.nan])
    assert values["model/run/time_iso"].tolist() == ["2001-02-29T00:00:00", "2001-02-30T12:00:00", ""]
    assert values["model/run@member"] == 7 and values["pair"]["b"].tolist() == [1, 1, 1]
    assert "1 is cloudy" in description.stated["sky"].description and "`ragged`" in description.left_out[0]


def test_other_files_are_neither_followed_nor_called_damaged():
    def save(path):
        with h5py.File(path, "w") as file:
            file["linked"] = h5py.ExternalLink("other.nc", "/x")

    for content in saved(save, "a.nc"), b"G21\nG90\nG0 X0 Y0\n":
        with pytest.raises(NotSupported):
            opened("a.nc", content)


@pytest.mark.parametrize(("version", "encoding"), [(2, {}), (3, {}), (3, {"shards": (4, 4, 6)})])
def test_zarr_as_xarray_decodes_it(version, encoding, tmp_path):
    files = zarr_store(weather(), version, **encoding)
    second = xr.open_zarr(write(tmp_path, files) / "a.zarr", chunks=None, consolidated=False)
    assert_is_the_weather(*opened_store(files), second)


NUMBERS = np.arange(15).reshape(3, 5)
PADDED = np.pad(NUMBERS, [(0, 1), (0, 1)])
CHUNKS = {(i, j): PADDED[2 * i : 2 * i + 2, 3 * j : 3 * j + 3] for i in range(2) for j in range(2)}


def version_2_by_hand(separator=".", order="C", dtype="<i2", attributes=None, **keys):
    document = {"zarr_format": 2, "shape": [3, 5], "chunks": [2, 3], "dtype": dtype, "order": order, "fill_value": 0}
    document |= {"compressor": {"id": "zlib", "level": 1}, "filters": None, "dimension_separator": separator} | keys
    files = {f"{i}{separator}{j}": zlib.compress(c.astype(dtype).tobytes(order)) for (i, j), c in CHUNKS.items()}
    files |= {".zarray": json.dumps(document).encode(), ".zattrs": json.dumps(attributes or {}).encode()}
    return {f"a.zarr/{key}": content for key, content in files.items()}


@pytest.mark.parametrize(("separator", "order", "dtype"), [(".", "C", "<i2"), ("/", "F", ">f8"), (".", "C", ">u8")])
def test_a_version_2_array_from_the_specification(separator, order, dtype):
    description, values = opened_store(version_2_by_hand(separator, order, dtype))
    assert_array_equal(values["array"][:], NUMBERS)
    assert not description.doubts


@pytest.mark.parametrize(("scheme", "key"), [("default", "c/{}/{}"), ("default", "c.{}.{}"), ("v2", "{}.{}")])
def test_a_version_3_array_from_the_specification(scheme, key):
    document = {"zarr_format": 3, "node_type": "array", "shape": [3, 5], "data_type": "int32", "fill_value": 0}
    document["chunk_grid"] = {"name": "regular", "configuration": {"chunk_shape": [2, 3]}}
    document["chunk_key_encoding"] = {"name": scheme, "configuration": {"separator": key[-3]}}
    document["codecs"] = [{"name": "bytes", "configuration": {"endian": "big"}}]
    document |= {"dimension_names": ["row", "sea level"], "attributes": {"axes": [{"name": "y"}], "mixed": [1, "a"]}}
    files = {f"a.zarr/{key.format(*place)}": chunk.astype(">i4").tobytes() for place, chunk in CHUNKS.items()}
    description, values = opened_store(files | {"a.zarr/zarr.json": json.dumps(document).encode()})
    assert_array_equal(values["array"][1:, 2:], NUMBERS[1:, 2:])
    assert description.stated["array"].axes == ("row", "sea_level") and not description.doubts
    assert [json.loads(values[f"array@{key}"].item()) for key in ("axes", "mixed")] == [[{"name": "y"}], [1, "a"]]
    document["codecs"] = [{"name": "numcodecs.pcodec", "configuration": {}}]
    assert "pcodec" in opened_store(files | {"a.zarr/zarr.json": json.dumps(document).encode()})[0].left_out[0]


def test_zarr_s_default_fill_hides_no_zeros():
    named = {"_ARRAY_DIMENSIONS": ["y", "x"]}
    assert opened_store(version_2_by_hand(attributes=named))[1]["array"][0, 0] == 0
    assert opened_store(version_2_by_hand(fill_value=7))[1]["array"][1, 2] == 7
    assert np.isnan(opened_store(version_2_by_hand(attributes=named, fill_value=7))[1]["array"][1, 2])


def test_nested_groups_and_types_that_are_no_numbers():
    def save(folder):
        root = zarr.open_group(folder, mode="w", attributes={"0/flags": "clash"})
        root.create_array("0/flags", data=np.array([True, False]))
        root.create_array("0/words", data=np.array(["a", "größer"]))
        root.create_array("days", data=np.array(["2020-01-02"], "M8[D]"))

    _, values = opened_store(stored(save))
    assert values["0/flags"][:].tolist() == [True, False] and values["@0/flags"] == "clash"
    assert values["0/words"].tolist() == ["a", "größer"] and str(values["days"][0]) == "2020-01-02"


def test_chunks_that_are_absent_empty_cut_or_without_an_array():
    files = zarr_store(weather(), 2)
    chunk = "a.zarr/temperature/1.0.1"
    (doubt,) = opened_store({path: content for path, content in files.items() if path != chunk})[0].doubts
    assert "1 of 6 in `temperature`, such as `temperature/1.0.1`" in doubt
    with pytest.raises(Damaged, match="1.0.1` is empty"):
        opened_store(files | {chunk: b""})
    temperature = opened_store(files | {chunk: files[chunk][:10]})[1]["temperature"]
    assert temperature[0].shape == (4, 5)
    with pytest.raises(Damaged, match="chunk of `temperature`"):
        temperature[2]
    del files["a.zarr/temperature/.zarray"]
    assert "6 files" in opened_store(files)[0].doubts[0]


@pytest.mark.parametrize("keys", [{"filters": [{"id": "pickle"}]}, {"compressor": {"id": "unheard-of"}}])
def test_a_codec_that_runs_code_or_is_unknown_is_left_out(keys):
    description, values = opened_store(version_2_by_hand(**keys))
    assert not values and "`array`" in description.left_out[0] and not description.doubts


def test_a_part_needs_only_its_own_chunks():
    files = zarr_store(weather(), 3)
    root = File("a.zarr/zarr.json", files.pop("a.zarr/zarr.json"), companions=[File(*pair) for pair in files.items()])
    needed = zarr_reader.narrowed(root, "temperature", (np.array([5]), slice(0, 4, 1), slice(0, 2, 1))).companions
    assert [part.path for part in needed] == ["a.zarr/temperature/c/2/0/0", "a.zarr/temperature/zarr.json"]
