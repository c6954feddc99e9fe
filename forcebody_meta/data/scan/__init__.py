"""One visit to each file, for digests and structure together."""
