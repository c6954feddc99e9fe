"""A Release as croissant.json."""
