"""Sets of recordings: their layouts, their values and their symbolic shapes."""
