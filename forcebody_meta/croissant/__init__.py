"""Published files to a Release, and the interpreter of their record sets."""
