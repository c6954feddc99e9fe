"""One module for each convention that people follow in laying out a dataset's folder."""
