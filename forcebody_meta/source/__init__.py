"""A YAML source and its data, to a Release."""
