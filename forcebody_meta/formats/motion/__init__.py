"""Motion capture and its analysis."""
