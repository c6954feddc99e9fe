"""Writes a source from what a folder, or a hand-made release, turns out to contain."""
