"""Published files, to a Release."""
