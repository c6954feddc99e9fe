"""Records of a release, for Python and for other frameworks."""
