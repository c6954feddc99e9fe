"""Physiological signals."""
