"""Source plus data, to a Release."""
