"""`Contents`: the tables and recordings of a release, and what is computed from their values."""
