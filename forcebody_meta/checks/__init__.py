"""The rules that hold a release against its data."""
