"""A release made from another: a sample of it, or its records as Parquet."""
