"""Tables that `build` derives from files: a row for each combination of the parts of their paths."""
