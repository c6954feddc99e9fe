"""A Release as the dataset card."""
