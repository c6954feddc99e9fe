"""The only code that lists and opens a dataset's files, on disk or on the Hub."""
