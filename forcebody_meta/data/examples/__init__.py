"""A dataset as examples for a model: its splits side by side, and which examples are equal or nearly so."""
