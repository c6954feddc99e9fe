"""Array files: their headers, their values and their symbolic shapes."""
