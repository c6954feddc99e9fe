"""Arrays with named dimensions: NetCDF and Zarr."""
