"""Formats whose files are tables."""
