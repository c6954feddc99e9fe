"""A Release, to the bytes of the published files."""
