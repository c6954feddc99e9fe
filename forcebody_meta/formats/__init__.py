"""One module for each file format, and the registry that says which file has which."""
