"""Synthetic weather, which xarray writes as NetCDF or Zarr."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from recording_files import noise, saved

PACKED = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -999}


def weather(days=6, seed=0):
    temperature = 280 + 5 * noise(days, 4, 5, seed=seed)
    temperature[1, 2, 3] = np.nan
    variables = {
        "temperature": (("time", "lat", "lon"), temperature, {"units": "K", "long_name": "Air temperature"}),
        "rain": (("time", "lat"), np.where(np.eye(days, 4), np.nan, noise(days, 4)).astype("f4"), {"units": "mm"}),
        "count": (("lat", "lon"), np.arange(20, dtype="i4").reshape(4, 5)),
        "station": ("lat", np.array(["Aa", "Bö", "", "Dddd"], object)),
        "height": ((), 2.5, {"units": "m"}),
    }
    coordinates = {"time": pd.date_range("2020-02-27", periods=days), "lat": [10.0, 20, 30, 40]}
    data = xr.Dataset(variables, coordinates, {"title": "Synthetic weather", "levels": [1, 2]})
    data["temperature"].encoding, data["rain"].encoding = dict(PACKED), {"_FillValue": -9999.0}
    return data


def netcdf(data, engine="h5netcdf", **options):
    return saved(lambda path: data.to_netcdf(path, engine=engine, **options), "a.nc")


def stored(write, name="a.zarr"):
    """The files that `write(folder)` makes."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        write(str(Path(folder, name)))
        paths = sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())
        return {path: Path(folder, path).read_bytes() for path in paths}


def zarr_store(data, version, name="a.zarr", **encoding):
    encoding = {"temperature": PACKED | {"chunks": (2, 4, 3)} | encoding}
    return stored(lambda folder: data.to_zarr(folder, zarr_format=version, encoding=encoding), name)
