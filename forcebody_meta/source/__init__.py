"""The YAML source: parsing, validation and writing."""
