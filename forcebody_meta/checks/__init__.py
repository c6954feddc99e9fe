"""The rules that validate a release against its data."""
