"""One module for each command, and a package beside it where the command has several steps."""
