"""A checked release as the review page."""
