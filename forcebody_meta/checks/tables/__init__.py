"""Rules on the keys, references and splits of tables."""
