"""The faults that spoil a benchmark."""
