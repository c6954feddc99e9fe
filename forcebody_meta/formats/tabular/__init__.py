"""Formats whose files are tables.

Such a module has one function, `batches(file, grid, reading)`. It yields `pa.RecordBatch`es with the types that the
file states. Where a file states none, it returns `grid.from_rows(rows, reading)` instead: the header and the types
are then found as they are in a CSV. It raises `Unreadable` for a file that it cannot read.

A format whose files can hold several tables also has `tables(path, file)`, which gives the reading keys of each.
"""
