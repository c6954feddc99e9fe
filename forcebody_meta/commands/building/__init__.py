"""From a source and its data to the files in the output folder."""
